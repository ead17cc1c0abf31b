import psycopg

from support.scripted import prompt

COUNT = 3000
ESTIMATES = "SELECT reltuples FROM pg_class WHERE relname IN ('prompt', 'version')"


def test_postgresql_plans_for_the_size_that_an_import_has_reached(scripted, start_app, postgres):
    prompts = [prompt(f"p{number}") for number in range(COUNT)]
    server, url = scripted(*prompts[:20]), postgres.new_database()
    app = start_app({"team": server.entry}, database=url, capture="off")
    with psycopg.connect(url, autocommit=True) as connection:
        for table in ("prompt", "version"):
            connection.execute(f"ALTER TABLE {table} SET (autovacuum_enabled = off)")
        connection.execute("ANALYZE")

        server.set(prompts=prompts)
        assert app.refresh("team").json()["added"] == COUNT - 20

        assert min(connection.execute(ESTIMATES)) >= (COUNT / 2,)
