"""A throwaway PostgreSQL cluster, from the installed binaries."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import psutil
import psycopg

from support.app import eventually, free_port
from support.programs import missing


class Cluster:
    def __enter__(self):
        self._binaries = _binaries()
        self._folder = Path(tempfile.mkdtemp(prefix="promptshelf-postgres-"))
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self._folder, self._user)
        self._port, self._numbers = free_port(), count()
        self._run("initdb", "--username=shelf", "--auth=trust", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k {self._folder} -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log=log", "--options", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    @contextmanager
    def frozen(self):
        """Connections stay open and nothing answers, as when its machine hangs."""
        pid = (self._folder / "data" / "postmaster.pid").read_text().splitlines()[0]
        parent = psutil.Process(int(pid))
        with ExitStack() as thawing:
            # The parent stops first and wakes last, so no child appears or is reaped meanwhile.
            parent.suspend()
            thawing.callback(parent.resume)
            eventually(lambda: parent.status() == psutil.STATUS_STOPPED)
            for child in parent.children():
                child.suspend()
                thawing.callback(child.resume)
            yield

    def new_database(self):
        """The URL of an empty database."""
        server, name = f"postgresql://shelf@127.0.0.1:{self._port}", f"shelf{next(self._numbers)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def dump(self, database):
        """As plain statements, without what only psql or one version of PostgreSQL takes."""
        command = [self._binaries / "pg_dump", "--no-owner", "--column-inserts", database]
        text = subprocess.run(command, check=True, capture_output=True).stdout.decode()
        statements = re.sub(r"(?m)^(--( .*)?|SET \w+ = .*;|\\(un)?restrict .*)\n+", "", text)
        return re.sub(r";\n{2,}(?=[A-Z]+ [A-Z]+ )", ";\n", statements).strip() + "\n"

    def restored(self, dump):
        """The URL of a new database that holds it."""
        with psycopg.connect(database := self.new_database()) as connection:
            connection.execute(dump)
        return database

    def _run(self, program, *arguments):
        command = [self._binaries / program, "--pgdata=data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, capture_output=True)


def _binaries():
    on_debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = shutil.which("initdb") or (on_debian and on_debian[-1]) or missing("PostgreSQL")
    return Path(found).resolve().parent
