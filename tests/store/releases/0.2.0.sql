SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.added_model (
    name text NOT NULL,
    url text NOT NULL,
    sealed_key text NOT NULL
);
CREATE TABLE public.added_server (
    name text NOT NULL,
    groups json NOT NULL,
    sealed text NOT NULL
);
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.allowance (
    day date NOT NULL,
    person text NOT NULL,
    tokens bigint NOT NULL
);
CREATE TABLE public.auto_run (
    prompt_id text NOT NULL,
    model text NOT NULL,
    version integer NOT NULL,
    problem text NOT NULL
);
CREATE TABLE public.collection (
    slug text NOT NULL,
    name text NOT NULL,
    description text NOT NULL,
    pinned boolean DEFAULT false NOT NULL,
    form_key text DEFAULT ''::text NOT NULL,
    revision integer DEFAULT 0 NOT NULL
);
CREATE TABLE public.collection_slug (
    slug text NOT NULL
);
CREATE TABLE public.counted (
    week date NOT NULL,
    mark text NOT NULL
);
CREATE TABLE public.declaration (
    server_id text NOT NULL,
    replica text NOT NULL,
    groups json NOT NULL,
    runnable boolean NOT NULL,
    ends_at timestamp with time zone NOT NULL
);
CREATE TABLE public.delivery (
    id text NOT NULL,
    webhook_id text NOT NULL,
    events json NOT NULL,
    created_at timestamp with time zone NOT NULL,
    due_at timestamp with time zone,
    attempts integer NOT NULL,
    delivered boolean NOT NULL,
    answer text NOT NULL
);
CREATE TABLE public.edit (
    server_id text NOT NULL,
    path text NOT NULL,
    branch text NOT NULL,
    revision text NOT NULL,
    author text NOT NULL,
    message text NOT NULL,
    commit text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    person text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.editor_contact (
    person text NOT NULL,
    client_name text NOT NULL,
    first_at timestamp with time zone NOT NULL
);
CREATE TABLE public.editor_grant (
    id text NOT NULL,
    client_id text NOT NULL,
    client_name text NOT NULL,
    request json NOT NULL,
    secret_digest text NOT NULL,
    spent_digests json NOT NULL,
    renewed_at timestamp with time zone
);
CREATE TABLE public.example (
    id text NOT NULL,
    prompt_id text NOT NULL,
    name text NOT NULL,
    arguments json NOT NULL,
    created_at timestamp with time zone NOT NULL,
    expect json DEFAULT '[]'::json NOT NULL
);
CREATE TABLE public.headcount (
    subject text NOT NULL,
    server_id text NOT NULL,
    week date NOT NULL,
    people integer NOT NULL
);
CREATE TABLE public.icon (
    server_id text NOT NULL,
    id text NOT NULL,
    media_type text NOT NULL,
    data bytea NOT NULL
);
CREATE TABLE public.label (
    prompt_id text NOT NULL,
    label text NOT NULL,
    version integer NOT NULL
);
CREATE TABLE public.label_move (
    prompt_id text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    label text NOT NULL,
    before integer,
    after integer,
    moved_by text NOT NULL
);
CREATE TABLE public.membership (
    slug text NOT NULL,
    prompt_id text NOT NULL,
    "position" integer DEFAULT 0 NOT NULL,
    note text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.model_policy (
    id text NOT NULL,
    role text NOT NULL,
    daily_tokens bigint NOT NULL,
    judge text NOT NULL,
    barred_servers json NOT NULL
);
CREATE TABLE public.model_usage (
    prompt_id text NOT NULL,
    day date NOT NULL,
    model text NOT NULL,
    runs bigint NOT NULL,
    priced_runs bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    nanodollars bigint NOT NULL
);
CREATE TABLE public.oauth_record (
    key text NOT NULL,
    sealed text NOT NULL,
    expires_at timestamp with time zone
);
CREATE TABLE public.person (
    id text NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    groups json NOT NULL,
    role_values json NOT NULL,
    are_groups_left_out boolean NOT NULL,
    signed_in_at timestamp with time zone NOT NULL
);
CREATE TABLE public.prompt (
    id text NOT NULL,
    server_id text NOT NULL,
    name text NOT NULL,
    gateway_name text NOT NULL,
    descriptor json NOT NULL,
    digest text NOT NULL,
    icon_id text,
    dark_icon_id text,
    tags json NOT NULL,
    revision bigint NOT NULL,
    version integer NOT NULL,
    removed boolean NOT NULL,
    changed_at timestamp with time zone NOT NULL,
    broken_at timestamp with time zone,
    capture_wanted boolean NOT NULL,
    capture_off boolean NOT NULL,
    capture_arguments json,
    capture_state text NOT NULL,
    capture_error text,
    origin json,
    problem text,
    captured_at timestamp with time zone,
    assigned_owner text,
    deprecated boolean DEFAULT false NOT NULL,
    replaced_by text
);
CREATE TABLE public.server (
    id text NOT NULL,
    name text NOT NULL,
    configured boolean NOT NULL,
    setup json NOT NULL,
    groups json NOT NULL,
    capture_mode text NOT NULL,
    status text NOT NULL,
    error text,
    failing_since timestamp with time zone,
    warnings json NOT NULL,
    rejections json NOT NULL,
    transport text NOT NULL,
    protocol_version text NOT NULL,
    version text NOT NULL,
    icon_id text,
    dark_icon_id text,
    prompt_count integer NOT NULL,
    refreshed_at timestamp with time zone,
    recaptured_at timestamp with time zone,
    stamp bigint NOT NULL,
    revision bigint NOT NULL,
    restarts integer NOT NULL,
    lease_holder text NOT NULL,
    lease_ends_at timestamp with time zone NOT NULL,
    library json,
    capture_all boolean DEFAULT false NOT NULL,
    texts_checked_at timestamp with time zone
);
CREATE TABLE public.server_removal (
    server_id text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    prompt_count integer NOT NULL
);
CREATE TABLE public.server_usage (
    server_id text NOT NULL,
    event text NOT NULL,
    count bigint NOT NULL
);
CREATE TABLE public.shared_value (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.star (
    person text NOT NULL,
    prompt_id text NOT NULL,
    seen_at timestamp with time zone
);
CREATE TABLE public.stored_answer (
    prompt_id text NOT NULL,
    version integer NOT NULL,
    model text NOT NULL,
    arguments_digest text NOT NULL,
    request_digest text NOT NULL,
    answer json NOT NULL,
    verdicts json NOT NULL,
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.token (
    id text NOT NULL,
    digest text NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    person text NOT NULL,
    role text NOT NULL,
    groups json NOT NULL,
    parent_id text,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone
);
CREATE TABLE public.usage (
    prompt_id text NOT NULL,
    day date NOT NULL,
    version integer NOT NULL,
    event text NOT NULL,
    client text NOT NULL,
    server_id text NOT NULL,
    count bigint NOT NULL,
    microseconds bigint NOT NULL
);
CREATE TABLE public.vector (
    model text NOT NULL,
    digest text NOT NULL,
    vector bytea NOT NULL
);
CREATE TABLE public.version (
    prompt_id text NOT NULL,
    number integer NOT NULL,
    server_id text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    change text NOT NULL,
    breaking boolean NOT NULL,
    summary text NOT NULL,
    descriptor json NOT NULL,
    text text,
    server_version text NOT NULL,
    note text NOT NULL,
    template json,
    quiet boolean DEFAULT false NOT NULL,
    content_digest text,
    source text,
    author text,
    message text,
    commit text,
    files json
);
CREATE TABLE public.webhook (
    id text NOT NULL,
    format text NOT NULL,
    sealed text NOT NULL,
    site text NOT NULL,
    server text,
    collection text,
    breaking_only boolean NOT NULL,
    base_url text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    failures integer NOT NULL,
    paused_until timestamp with time zone NOT NULL,
    lease_ends_at timestamp with time zone NOT NULL
);
INSERT INTO public.added_model (name, url, sealed_key) VALUES ('openai:gpt-4o', 'http://127.0.0.1:38715/v1', 'gAAAAABrM0Jlu9E-Ndw5AoWK_Ff_rqwPIlKeeARavZmDZ3u24OcECRP8Aogez4wNtVpCM9naIsSyOzF4KK3xsyrDl-rZPGyFkPeFCLG3hoD8QfR_Zldzf3A=');
INSERT INTO public.added_server (name, groups, sealed) VALUES ('team', '["eng"]', 'gAAAAABrM0JcLtJV2PorHuxpF0KnOznAeEACLBUs-Uk739LQLSojrPN2NuzkQvOYuejvKX8KxuZNkIkDv14QoOGP0CdDasFGZH_Dq9jNKgMFQ71J9DZY25ILiSJmqACEg3f939nktPIfFshyOGpV3Jvu4tm2oqGLbhg17d7ezUs5AM4bDG7krIpBNYjcqkMyzI29sq1a6KyHPeuJlNAlFNgEYRQnIDMchA==');
INSERT INTO public.added_server (name, groups, sealed) VALUES ('hr', '[]', 'gAAAAABrM0JgfcFtsIVszGSAuZbgUw6qnSckW1ejszj0V1U2nQBQ3nxlTGt7rIC_U4tgc41XFtcxZaNKmWbVxRDmANqNzApl4dhKIrhLaUqWqdPQpf8Bb-EY_KDswqbwDXyUAHfQg78fPXXtEixTQ2JGzbf0G3PiiCYI6t5Cx-JO0RgHV5PmDyaQKR3PrKFIUq7gwrSL_FA0');
INSERT INTO public.added_server (name, groups, sealed) VALUES ('library', '[]', 'gAAAAABrM0JhU2CmYycAo39sSP-teTm9w2slnyzW7Z67KlpQgMf9yvJMkEm3v-5rsSi0Ye9KBOpQU16KCbw1jEnLxbgoX8QmcdDk8KkZLAkqmubUVsY-YPLb4qj9iOVHgh-xhgGhxI1xYibvwLCgSgtIOPi6CR6fZkrVxY1VVYE01DUOPqUqPXCvmBFOPBoXbEJqn7iFZnMIHsOWZm-M39q7rIjewC8oWFWe0FoO7Qp_NFjpV1_vtmA=');
INSERT INTO public.alembic_version (version_num) VALUES ('0009');
INSERT INTO public.allowance (day, person, tokens) VALUES ('2026-12-29', 'local', 72);
INSERT INTO public.auto_run (prompt_id, model, version, problem) VALUES ('300264f6cc16b1c0ffb4', 'openai:gpt-4o', 2, '');
INSERT INTO public.collection (slug, name, description, pinned, form_key, revision) VALUES ('on-call', 'On call', '', false, '', 0);
INSERT INTO public.collection_slug (slug) VALUES ('on-call');
INSERT INTO public.counted (week, mark) VALUES ('2026-12-28', 'aa10c0610b8d07e9');
INSERT INTO public.counted (week, mark) VALUES ('2026-12-28', 'd5f53541291bccee');
INSERT INTO public.counted (week, mark) VALUES ('2026-12-28', 'dc0f13d87ff6a9f8');
INSERT INTO public.counted (week, mark) VALUES ('2026-12-28', 'ab258b9b064a8934');
INSERT INTO public.counted (week, mark) VALUES ('2026-12-28', 'b0638ce23c0e7a9a');
INSERT INTO public.counted (week, mark) VALUES ('2026-12-28', 'd72aa13ec9e3deae');
INSERT INTO public.counted (week, mark) VALUES ('2026-12-28', 'e25df31a2cf0d70f');
INSERT INTO public.declaration (server_id, replica, groups, runnable, ends_at) VALUES ('d2cc2a17cf3f', 'a888bb6e6bc6316f', '[]', true, '2026-12-29 05:17:26.406839+00');
INSERT INTO public.declaration (server_id, replica, groups, runnable, ends_at) VALUES ('30027bdec47e', 'a888bb6e6bc6316f', '[]', true, '2026-12-29 05:17:26.406839+00');
INSERT INTO public.declaration (server_id, replica, groups, runnable, ends_at) VALUES ('0b9e54630fa4', 'a888bb6e6bc6316f', '["eng"]', true, '2026-12-29 05:17:26.406839+00');
INSERT INTO public.declaration (server_id, replica, groups, runnable, ends_at) VALUES ('d2cc2a17cf3f', '0f06b82521e443e8', '[]', true, '2026-12-29 05:17:33.09929+00');
INSERT INTO public.declaration (server_id, replica, groups, runnable, ends_at) VALUES ('30027bdec47e', '0f06b82521e443e8', '[]', true, '2026-12-29 05:17:33.09929+00');
INSERT INTO public.declaration (server_id, replica, groups, runnable, ends_at) VALUES ('0b9e54630fa4', '0f06b82521e443e8', '["eng"]', true, '2026-12-29 05:17:33.09929+00');
INSERT INTO public.delivery (id, webhook_id, events, created_at, due_at, attempts, delivered, answer) VALUES ('msg_2819d0340c44468e15461058', '1356caf7fbff', '[{"change": "changed", "server_id": "30027bdec47e", "prompt_id": "300264f6cc16b1c0ffb4", "version": 2, "breaking": false, "label": "", "by": ""}]', '2026-12-29 05:17:24.046236+00', NULL, 1, true, '200 OK: You posted to /hooks/…');
INSERT INTO public.delivery (id, webhook_id, events, created_at, due_at, attempts, delivered, answer) VALUES ('msg_9ea1a6ef7cc560a311ed0fef', '1356caf7fbff', '[{"change": "labelled", "server_id": "30027bdec47e", "prompt_id": "300264f6cc16b1c0ffb4", "version": 1, "breaking": false, "label": "stable", "by": "You"}]', '2026-12-29 05:17:24.405112+00', NULL, 1, true, '200 OK: You posted to /hooks/…');
INSERT INTO public.edit (server_id, path, branch, revision, author, message, commit, created_at, person) VALUES ('30027bdec47e', 'capital.md', 'promptshelf/capital-b2657b', '8f9dcbb03496c5615c94', 'You', 'Ask for the capital again', '78f509980ec4fdc490b20a3cbf1808b3c184e3d9', '2026-12-29 05:17:24.904467+00', 'local');
INSERT INTO public.editor_contact (person, client_name, first_at) VALUES ('http://127.0.0.1:41259#test', 'mcp', '2026-12-29 05:17:32.375822+00');
INSERT INTO public.editor_grant (id, client_id, client_name, request, secret_digest, spent_digests, renewed_at) VALUES ('51ec9c927a112ac8', 'WyJjODQyZTFlZSIsIkVkaXRvciIsIm5vbmUiLCJodHRwOi8vMTI3LjAuMC4xL2NhbGxiYWNrIl0._aL7ZjRsExWrcMSSwWwYW96soNpMTjzVrxPBkkcWj34', 'Editor', '{"scopes": null, "code_challenge": "CrlVwe1WSHWuTQYh3iczmx3aS-faRx6C92k9_hNxl4A", "redirect_uri": "http://127.0.0.1/callback", "redirect_uri_provided_explicitly": true, "resource": "/mcp"}', '535463eba5eedf62bbecefdee481aa0cdd7fe82f30acae0401ec68ac488c0f17', '["50e13873b05d295a0e02facb0c3d710e6ff06866c2b0395756cd1b560c5e5e83"]', '2026-12-29 05:17:32.081172+00');
INSERT INTO public.example (id, prompt_id, name, arguments, created_at, expect) VALUES ('5625af6fd90f1fc6', '0b9e7e4831202caf57a0', 'Small fix', '{"diff": "- a\n+ b"}', '2026-12-29 05:17:18.817285+00', '[]');
INSERT INTO public.headcount (subject, server_id, week, people) VALUES ('0b9e7e4831202caf57a0', '0b9e54630fa4', '2026-12-28', 1);
INSERT INTO public.headcount (subject, server_id, week, people) VALUES ('server', '0b9e54630fa4', '2026-12-28', 1);
INSERT INTO public.headcount (subject, server_id, week, people) VALUES ('300264f6cc16b1c0ffb4', '30027bdec47e', '2026-12-28', 1);
INSERT INTO public.headcount (subject, server_id, week, people) VALUES ('catalog', '', '2026-12-28', 2);
INSERT INTO public.headcount (subject, server_id, week, people) VALUES ('open', '', '2026-12-28', 1);
INSERT INTO public.headcount (subject, server_id, week, people) VALUES ('server', '30027bdec47e', '2026-12-28', 1);
INSERT INTO public.icon (server_id, id, media_type, data) VALUES ('0b9e54630fa4', 'a87cba1d08bc5397e7f4', 'image/svg+xml', '\x3c73766720786d6c6e733d27687474703a2f2f7777772e77332e6f72672f323030302f737667272f3e');
INSERT INTO public.label (prompt_id, label, version) VALUES ('300264f6cc16b1c0ffb4', 'stable', 1);
INSERT INTO public.label_move (prompt_id, created_at, label, before, after, moved_by) VALUES ('300264f6cc16b1c0ffb4', '2026-12-29 05:17:24.397426+00', 'stable', NULL, 1, 'You');
INSERT INTO public.membership (slug, prompt_id, "position", note) VALUES ('on-call', '0b9e7e4831202caf57a0', 1, '');
INSERT INTO public.model_policy (id, role, daily_tokens, judge, barred_servers) VALUES ('policy', 'editor', 100000, '', '[]');
INSERT INTO public.model_usage (prompt_id, day, model, runs, priced_runs, input_tokens, output_tokens, nanodollars) VALUES ('300264f6cc16b1c0ffb4', '2026-12-29', 'openai:gpt-4o', 4, 4, 44, 28, 390000);
INSERT INTO public.oauth_record (key, sealed, expires_at) VALUES ('d2cc2a17cf3f/holder', 'gAAAAABrM0JgqoXcOMKLE08rkDwvza3ypBl_Al0tt7cqaLkPKeexmGYQCTe5NYK21FUtJ2sfkr3BGOrKyPxDPzdtsIU6RcKps64_hVZffaFbIuQxxGULh00QCm6qL4iUVGlYr_4dG9V0FIaBMv7N4z7Z-_msrDwe_A==', NULL);
INSERT INTO public.oauth_record (key, sealed, expires_at) VALUES ('d2cc2a17cf3f/3b5790b644b9e719e98f5f7bc7831ae5/tokens/424ed9cccd17a12ad5a6fe15de8da5e46daa6822e5c57b68d5e97c9ed0a411d6', 'gAAAAABrM0JggNTM0xFx4X12rw8Oha7I54bNxwf_RwTOrGpxv6F2UJFozBDeRZ-FPXujXlzqCtwTGacqsItH03L3-aDucyJPGATaR64lrjx4Wwm0cCfp7EuPFxgwDs7sLpLrmUHQ0yMc1p9T64k0tZ7eUELl3KPbtpV5HzwPAsyVbtlG987xnkoezAfNSY3C_zy4aWctKAF8kROdtUA_7_TZGk96GJjzYMV04DeSj1TLITaBgQYpOAi_4ZET_pTiTPvtgoVcmHdPxQKDjPswGj5-GT4ufoAaC-K6mB8Q7-osVSwa9b_kVcALOjwWMlW066bRL9YkUnSip-WykadYkMrEMMRvbqzGTbvsLHIDZ9VHT5VBwM2dSTh0ITN9hCbNqws80piIRp-wAWQyNe6cVCZZ35d37D4K71t2QZ7AL29AoTo_s88kCLsg9RJ2hXaS1DARYYogZ6o-Dq9vls_Ww8tOAZGVyviMpCSXeFA20PdjemK2XoUhD20BMDt-3UI0hNY_XNmjRCRTzhjMHBKeVRe6sruqjMCJwLOhgu2esFlXnR-b5LipkBzVcY_3X9i35fYq89t1yn7eTyiGxaYbcNbJUnWzJq0Mp6xSnzFcHQFuPiL8VQY_9S0GDtMVjfAvC5U2aHnfb7N1QYlSQaWCk2zQfiTujlQmO4znuSVOipxcon1skYcqoELYJbtSeZo3kBA9FXjYUt4xGkG2LUN9laXRKaiRmkWhIPHmfmwg70q2443OOEEQRIXhCZffnFYlnu_bsatwceSVkZlSkqWqdz5qJDvHTNqsa_3qZpGf6WO2upS603u5D071b1hjzWe-bsYgXhfdcZ69TFVcxIjOd533Jy3Z-IpDqah6rg7jtzjyLBKIUJ0lwQy4J1PvY_1CmBxuCMh8lq59F8ItNlNTcISMft0oha_H5qF6WtY5uaSHsW_EbK7MX5OWheZFcHqVThGXGxNVn7YkLHl_q6_KssF7ZwKrJjqMXiEFeBBFKeePaA40b9qF0Ces4QUdl2rBpGeMZ7iCZ0UpntTgmnXH5bmFOEemBQeQv2ph-6Q3QA-9xUBxF4OAGfokI1J08VlO5FcfCGXvUYpDSsAVSFiJlBS63-oo4dysN8Gmaa01xs88aZf1pYB_S6tZaZj72A78wBxbKRM7_ucARqmDqTo3M2KoRTxbDMRHfyF6STBWJvQXjbhxewHXSCwKovYgVpBKc9xgBW3_yBT8ZJaNu5lNDow-loVFdSbzkKbx6XnmVWyDdSdcE6quBn41agR_h1r0ulTxThxSxt-DqTeV5reASkltd-oQrBmhH6T1GK04hlgaVsFv1s5A1yXH4IrO_XvgL7Z0tFgfvanb2y6Af2MZbxJQXRNIod3Mp-Mrpaw5sQdOyJQlSzQhbLveKu75cOAD0565rBudGNvsEUk4HiLSIizlJciJElfjE8cM6amtWDNyilWjg2I_5dYQEQqp96yu70ApODoRHR3pCQ-9xrJ7ZUgCr73Ae1Oel9tdgsAV6_AB0pHo5Gd1VtHkHh6cke9pwneyulVsS4EnC_yE46doC8juonJsfOb6IjU8a6AM4Gv4YG0tw5GglSgdFZidqwhaGaKuzaNadnCric11QJBxTxsO7ouqGZxtzH-mu9ZovAjDVPhupgbKR9xsVwFmX90Sr9seUPTE_Zrr7pkFHLUEpSFtLMinQVSVAWP3MzXdRRh6_VIRtK7QSsMPHIfY4yI41X0dQCubSxQ336clPgaMdpfD9oKwz3CNpj2RjMQfjWgmx8Wyr0dzWqSPYABtux0zi5SafcQacj8AlVQ4Kdp_VsDYQvXZyVqlchay3xJqW0pr0p-tHrSb7R2_4vUsLMXYOmwc6573qWV0I8eeRBg6xy7mlPb7A0J0LKKfQJsKxtNFAZ_9RE4twya6gv39WGoyFEBjNW8KMqXtOnXG_jcx_rUpWhc2UfKNv6IgmeA0HRD3C6DNnCoInSK-r0idjbTNNqbJgeMoxsI4Yo99PINVeTPOfLh3A5JdcSOfHV4vcJMPKixFEtCG7mPrBwSptDwJDvTe7B61P2qezphxWuaPZMrHyFxVPDSflQ==', NULL);
INSERT INTO public.oauth_record (key, sealed, expires_at) VALUES ('d2cc2a17cf3f/pending_authorization/cb735a27c4eda8959af176811dc779370173ba93d8bf10c7a2720ba74e10b076', 'gAAAAABrM0Jg4d6e1dywL4VjC6aYms7m9aQruAsO9Lg6mB51Iy2lVxoaMKAqBg2oUXKQt6RJR2E9qFguMjAzIFD1z3CT5lAEaQwGiuyw-CNXkssbisfwZTmKGZwyciU6_XTtOB7hsAGIlA1xihp_uY0FU2TMGW5vfYd7sa-eKnkJKlhPl7W-gP_HAte4GBMfKNfCFNlgUo8P6lCl5bCbwsXoiYzaDUQZkJjAWmGlCbbM2kCRc_SjRxXnL0vh1FepLVZBEN79aKyAdbm-9Ib2ZNTPXvc92raGmaD5OMorjP8k6ScfPmmmoGooe5HQz9iCDu17dWPgNjRH0KLWzuWgG8WJuWJAv0G7TCjDuU4fvxlczGZ9JGro89oGzUclY2rZ4hJpiZHfdJhdrIsQRnGEyBsbI8dejtqlhsw_0wUmbn516R9ju9_T5Sewmp3W5z8X_re1X2W1WWkvxdkMaAVMyLWa8mO3k1Bcgebgp5fFGOZjZeTdnMahsJypUptfD2blUAdxnXbZRuSO9PDzwXjz2tX7l2EiFB4J7KbrF0ztbTlDhWTJ_Kk6n2WZXLZatf8IAIuxeJyBv1MWeGZXo5fkjE3-M47R0raUNxLP6fswoSeZzFYsWUR4TkFfSidtJB4CIBCisksS4ias4lGp3bOTvICnGQ2NlwXZzuIO0HoXV6ENOvz7X11eLED7T_gzwvnB4t6CWvxw7fuv3XOuSX0xd0yiTg5TqOiu4gZqJYBsJ6tv8Di6sVrQRDs=', '2026-12-29 06:17:20.999632+00');
INSERT INTO public.person (id, name, role, groups, role_values, are_groups_left_out, signed_in_at) VALUES ('http://127.0.0.1:41259#test', 'Test account', 'editor', '["eng"]', '["editor"]', false, '2026-12-29 05:17:31.441759+00');
INSERT INTO public.prompt (id, server_id, name, gateway_name, descriptor, digest, icon_id, dark_icon_id, tags, revision, version, removed, changed_at, broken_at, capture_wanted, capture_off, capture_arguments, capture_state, capture_error, origin, problem, captured_at, assigned_owner, deprecated, replaced_by) VALUES ('300264f6cc16b1c0ffb4', '30027bdec47e', 'capital', 'library_capital', '{"name": "capital", "title": "Capital", "description": "Names a capital.", "arguments": [{"name": "country", "required": true}]}', '158bcd7385ebb438a063', NULL, NULL, '[]', 4, 2, false, '2026-12-29 05:17:24.029051+00', NULL, false, false, 'null', 'captured', NULL, '{"path": "capital.md", "dialect": "promptshelf", "is_native": false, "revision": "736d17594547e0b9ebc2", "examples": [{"name": "Japan", "arguments": {"country": "Japan"}, "expect": [{"not_contains": "Kyoto"}]}, {"name": "France", "arguments": {"country": "France"}, "expect": [{"contains": "Paris"}]}], "content_digest": "4e8c943c7aaf278ea72c", "derived": ["title"]}', NULL, '2026-12-29 05:17:24.028876+00', NULL, false, NULL);
INSERT INTO public.prompt (id, server_id, name, gateway_name, descriptor, digest, icon_id, dark_icon_id, tags, revision, version, removed, changed_at, broken_at, capture_wanted, capture_off, capture_arguments, capture_state, capture_error, origin, problem, captured_at, assigned_owner, deprecated, replaced_by) VALUES ('0b9ef22f04e4e9a396d3', '0b9e54630fa4', 'retired', 'team_retired', '{"name": "retired", "arguments": []}', '7da84f86f33d1ac939ca', NULL, NULL, '[]', 4, 2, true, '2026-12-29 05:17:17.9802+00', '2026-12-29 05:17:17.9802+00', false, false, 'null', 'captured', NULL, NULL, NULL, '2026-12-29 05:17:17.489394+00', NULL, false, NULL);
INSERT INTO public.prompt (id, server_id, name, gateway_name, descriptor, digest, icon_id, dark_icon_id, tags, revision, version, removed, changed_at, broken_at, capture_wanted, capture_off, capture_arguments, capture_state, capture_error, origin, problem, captured_at, assigned_owner, deprecated, replaced_by) VALUES ('0b9e7e4831202caf57a0', '0b9e54630fa4', 'review', 'team_review', '{"name": "review", "title": "Review code", "arguments": [{"name": "diff", "required": true}], "icons": [{"src": "data:image/svg+xml,%3Csvg%20xmlns%3D%27http%3A//www.w3.org/2000/svg%27/%3E"}]}', '9ca5bb6146d97e05b2f3', 'a87cba1d08bc5397e7f4', NULL, '["quality"]', 5, 2, false, '2026-12-29 05:17:17.922616+00', '2026-12-29 05:17:17.922616+00', false, false, 'null', 'captured', NULL, NULL, NULL, '2026-12-29 05:17:17.922428+00', NULL, false, NULL);
INSERT INTO public.prompt (id, server_id, name, gateway_name, descriptor, digest, icon_id, dark_icon_id, tags, revision, version, removed, changed_at, broken_at, capture_wanted, capture_off, capture_arguments, capture_state, capture_error, origin, problem, captured_at, assigned_owner, deprecated, replaced_by) VALUES ('492705a62e82dc37dd86', '492767c11451', 'former', 'spare_former', '{"name": "former", "arguments": []}', 'ccc439cb5766ff30a853', NULL, NULL, '[]', 1, 1, false, '2026-12-29 05:17:20.252504+00', NULL, false, false, 'null', 'untried', NULL, NULL, NULL, NULL, NULL, false, NULL);
INSERT INTO public.prompt (id, server_id, name, gateway_name, descriptor, digest, icon_id, dark_icon_id, tags, revision, version, removed, changed_at, broken_at, capture_wanted, capture_off, capture_arguments, capture_state, capture_error, origin, problem, captured_at, assigned_owner, deprecated, replaced_by) VALUES ('d2cc86b2eb7d5097f9fe', 'd2cc2a17cf3f', 'payroll', 'hr_payroll', '{"description": "", "name": "payroll", "arguments": [{"name": "month", "required": true}]}', 'dfd6c02a78880b95eac5', NULL, NULL, '[]', 2, 1, false, '2026-12-29 05:17:21.122002+00', NULL, false, false, 'null', 'captured', NULL, NULL, NULL, '2026-12-29 05:17:21.39306+00', NULL, false, NULL);
INSERT INTO public.prompt (id, server_id, name, gateway_name, descriptor, digest, icon_id, dark_icon_id, tags, revision, version, removed, changed_at, broken_at, capture_wanted, capture_off, capture_arguments, capture_state, capture_error, origin, problem, captured_at, assigned_owner, deprecated, replaced_by) VALUES ('3002e5f8abdbe357d4e5', '30027bdec47e', 'steps', 'library_steps', '{"name": "steps", "title": "Steps", "description": "Helps with steps.", "arguments": []}', '82144fbf0e007c837007', NULL, NULL, '[]', 5, 1, false, '2026-12-29 05:17:21+00', NULL, false, false, 'null', 'captured', NULL, '{"kind": "skill", "path": "steps/SKILL.md", "dialect": "skills", "revision": "fa975faf6e2bb67ac943", "content_digest": "b1b0570147bb9f62a146", "derived": ["title"], "skill": {"uri": "skill://library/steps%2FSKILL.md/SKILL.md", "files": [{"path": "SKILL.md", "size": 69, "digest": "sha256:fa975faf6e2bb67ac943820df6e7ccc991555113278a66bfa843ffbf14e0dc2e", "uri": "skill://library/steps%2FSKILL.md/SKILL.md"}, {"path": "list.txt", "size": 9, "digest": "sha256:91fbb43c114380652d3da1f0b01691f0fe4f72659738c1f22be07294e09b4bc8", "uri": "skill://library/steps%2FSKILL.md/list.txt"}], "front_matter": {"name": "steps", "description": "Helps with steps."}}}', NULL, '2026-12-29 05:17:22.438785+00', 'platform', true, '300264f6cc16b1c0ffb4');
INSERT INTO public.server (id, name, configured, setup, groups, capture_mode, status, error, failing_since, warnings, rejections, transport, protocol_version, version, icon_id, dark_icon_id, prompt_count, refreshed_at, recaptured_at, stamp, revision, restarts, lease_holder, lease_ends_at, library, capture_all, texts_checked_at) VALUES ('30027bdec47e', 'library', true, '{"transport": "git", "origin": "", "added": true, "command": null, "args": [], "env": [], "url": "https://127.0.0.1:44431/library", "headers": [], "folder": null, "editable": true, "place": "", "links": {"url": "https://127.0.0.1:44431/library", "forge": "github", "ref": "", "subdir": ""}, "runnable": true, "warnings": []}', '[]', 'all', 'ok', NULL, NULL, '[]', '[]', 'git', '2026-07-28', '0b0444e4a980d1c6cb0841d6d9059f11b8c6ac85', NULL, NULL, 2, '2026-12-29 05:17:31.473758+00', NULL, 12, 5, 1, '', '2026-12-29 05:17:33.079989+00', '{"layout": "A project", "found": [{"dialect": "Agent Skills", "kind": "skill", "count": 1}, {"dialect": "Promptshelf", "kind": "prompt", "count": 1}], "passed_over": []}', false, NULL);
INSERT INTO public.server (id, name, configured, setup, groups, capture_mode, status, error, failing_since, warnings, rejections, transport, protocol_version, version, icon_id, dark_icon_id, prompt_count, refreshed_at, recaptured_at, stamp, revision, restarts, lease_holder, lease_ends_at, library, capture_all, texts_checked_at) VALUES ('492767c11451', 'spare', false, '{"transport": "http", "origin": "", "added": true, "command": null, "args": [], "env": [], "url": "http://127.0.0.1:44627/mcp", "headers": [], "folder": null, "editable": false, "place": "", "links": null, "runnable": true, "warnings": []}', '[]', 'all', 'ok', NULL, NULL, '[]', '[]', 'http', '2025-11-25', '1.0', NULL, NULL, 1, '2026-12-29 05:17:20.279989+00', '2026-12-29 05:17:20.35838+00', 6, 1, 0, '', '2026-12-29 05:17:35.165063+00', NULL, false, NULL);
INSERT INTO public.server (id, name, configured, setup, groups, capture_mode, status, error, failing_since, warnings, rejections, transport, protocol_version, version, icon_id, dark_icon_id, prompt_count, refreshed_at, recaptured_at, stamp, revision, restarts, lease_holder, lease_ends_at, library, capture_all, texts_checked_at) VALUES ('d2cc2a17cf3f', 'hr', true, '{"transport": "http", "origin": "", "added": true, "command": null, "args": [], "env": [], "url": "http://127.0.0.1:42373/mcp", "headers": [], "folder": null, "editable": false, "place": "", "links": null, "runnable": true, "warnings": []}', '[]', 'all', 'ok', NULL, NULL, '[]', '[]', 'http', '2026-07-28', '', NULL, NULL, 1, '2026-12-29 05:17:30.868789+00', '2026-12-29 05:17:21.312075+00', 12, 2, 1, '', '2026-12-29 05:17:33.079989+00', NULL, false, '2026-12-29 05:17:21.312075+00');
INSERT INTO public.server (id, name, configured, setup, groups, capture_mode, status, error, failing_since, warnings, rejections, transport, protocol_version, version, icon_id, dark_icon_id, prompt_count, refreshed_at, recaptured_at, stamp, revision, restarts, lease_holder, lease_ends_at, library, capture_all, texts_checked_at) VALUES ('0b9e54630fa4', 'team', true, '{"transport": "http", "origin": "", "added": true, "command": null, "args": [], "env": [], "url": "http://127.0.0.1:39653/mcp", "headers": ["X-Key"], "folder": null, "editable": false, "place": "", "links": null, "runnable": true, "warnings": []}', '["eng"]', 'all', 'ok', NULL, NULL, '[]', '[]', 'http', '2025-11-25', '1.0', NULL, NULL, 1, '2026-12-29 05:17:30.702807+00', '2026-12-29 05:17:18.144661+00', 20, 5, 2, '', '2026-12-29 05:17:33.079989+00', NULL, false, '2026-12-29 05:17:18.144661+00');
INSERT INTO public.server_removal (server_id, created_at, prompt_count) VALUES ('492767c11451', '2026-12-29 05:17:20.432235+00', 1);
INSERT INTO public.server_usage (server_id, event, count) VALUES ('0b9e54630fa4', 'copy', 1);
INSERT INTO public.server_usage (server_id, event, count) VALUES ('0b9e54630fa4', 'preview', 1);
INSERT INTO public.server_usage (server_id, event, count) VALUES ('30027bdec47e', 'invocation', 1);
INSERT INTO public.shared_value (name, value) VALUES ('catalog', '53476fef1538ad6448eb23cdd97064bb5e97f77e9a84e9ad04851b4d88212f58');
INSERT INTO public.shared_value (name, value) VALUES ('input-state', 'd52545548ff7b3369d44d5bc7d308a61f4a12120e377ea64f2265abfafb5c46b');
INSERT INTO public.shared_value (name, value) VALUES ('editors', '920ae464e76829f6bd4975793f6be23623ca74f8c4b74b89d4e05b976ae3724e');
INSERT INTO public.shared_value (name, value) VALUES ('push', 'a5b8f461d0e276ee5b41223b0838f87f906659f46e7d48b4fd96114f3efe51a5');
INSERT INTO public.shared_value (name, value) VALUES ('session', 'b5be9c69a540abe0874ff84a6a4c330b16a1863ba6d51ce02d76b4350bd652ff');
INSERT INTO public.star (person, prompt_id, seen_at) VALUES ('local', '0b9e7e4831202caf57a0', '2026-12-29 05:17:18.433088+00');
INSERT INTO public.stored_answer (prompt_id, version, model, arguments_digest, request_digest, answer, verdicts, created_at) VALUES ('300264f6cc16b1c0ffb4', 2, 'openai:gpt-4o', '778ce29baea4975cefcb', '7b25a5946b3fca33e85d', '{"text": "It is a country.", "finish_reason": "stop", "input_tokens": 11, "output_tokens": 7, "is_estimate": false, "cost": 9.75e-05, "latency_ms": 78, "warnings": []}', '{"answered": {"passed": true, "reason": ""}, "1cf100d14b9a7ee23ffd": {"passed": true, "reason": ""}}', '2026-12-29 05:17:26.083406+00');
INSERT INTO public.stored_answer (prompt_id, version, model, arguments_digest, request_digest, answer, verdicts, created_at) VALUES ('300264f6cc16b1c0ffb4', 2, 'openai:gpt-4o', '053ab16422b117882108', 'bf13176d3cb632ceb3a5', '{"text": "It is a country.", "finish_reason": "stop", "input_tokens": 11, "output_tokens": 7, "is_estimate": false, "cost": 9.75e-05, "latency_ms": 56, "warnings": []}', '{"answered": {"passed": true, "reason": ""}, "a0f66c7a78db63b97367": {"passed": false, "reason": "The answer does not contain \u201cParis\u201d."}}', '2026-12-29 05:17:26.064118+00');
INSERT INTO public.stored_answer (prompt_id, version, model, arguments_digest, request_digest, answer, verdicts, created_at) VALUES ('300264f6cc16b1c0ffb4', 1, 'openai:gpt-4o', '053ab16422b117882108', '489d7ce0bad15503fe6c', '{"text": "Paris", "finish_reason": "stop", "input_tokens": 11, "output_tokens": 7, "is_estimate": false, "cost": 9.75e-05, "latency_ms": 56, "warnings": []}', '{"answered": {"passed": true, "reason": ""}, "a0f66c7a78db63b97367": {"passed": true, "reason": ""}}', '2026-12-29 05:17:26.105217+00');
INSERT INTO public.stored_answer (prompt_id, version, model, arguments_digest, request_digest, answer, verdicts, created_at) VALUES ('300264f6cc16b1c0ffb4', 1, 'openai:gpt-4o', '778ce29baea4975cefcb', '129a519a1e197be81fb8', '{"text": "Tokyo", "finish_reason": "stop", "input_tokens": 11, "output_tokens": 7, "is_estimate": false, "cost": 9.75e-05, "latency_ms": 74, "warnings": []}', '{"answered": {"passed": true, "reason": ""}, "1cf100d14b9a7ee23ffd": {"passed": true, "reason": ""}}', '2026-12-29 05:17:26.097443+00');
INSERT INTO public.token (id, digest, kind, name, person, role, groups, parent_id, created_at, expires_at) VALUES ('aed0f1084a9c', 'da4db5045ff80d09f321c0cf99941ef967cc28378e9edc8e6e31a10c867cace4', 'browser', 'Test account', 'http://127.0.0.1:41259#test', 'editor', '["eng"]', NULL, '2026-12-29 05:17:31.500357+00', '2026-12-29 17:17:31.500072+00');
INSERT INTO public.token (id, digest, kind, name, person, role, groups, parent_id, created_at, expires_at) VALUES ('2011ea1fb47c', '819fbbafe49d82782be316886294a70f73b5ff4b8a6a2ac95fa9c187efa8994e', 'api', 'Test account / ci', 'http://127.0.0.1:41259#test', 'viewer', '["eng"]', NULL, '2026-12-29 05:17:31.74691+00', '2027-03-29 05:17:31.746661+00');
INSERT INTO public.token (id, digest, kind, name, person, role, groups, parent_id, created_at, expires_at) VALUES ('51ec9c927a112ac8', '6ae2e2afba2aec0aae8ba4cb1367ddae6f89f6ddfb751fc15ba138ce97ce82fa', 'editor', 'Test account', 'http://127.0.0.1:41259#test', 'viewer', '["eng"]', NULL, '2026-12-29 05:17:31.973554+00', '2027-03-29 05:17:31.973261+00');
INSERT INTO public.usage (prompt_id, day, version, event, client, server_id, count, microseconds) VALUES ('0b9e7e4831202caf57a0', '2026-12-29', 2, 'copy', 'zed', '0b9e54630fa4', 1, 0);
INSERT INTO public.usage (prompt_id, day, version, event, client, server_id, count, microseconds) VALUES ('0b9e7e4831202caf57a0', '2026-12-29', 2, 'preview', '', '0b9e54630fa4', 1, 44213);
INSERT INTO public.usage (prompt_id, day, version, event, client, server_id, count, microseconds) VALUES ('300264f6cc16b1c0ffb4', '2026-12-29', 2, 'invocation', 'mcp', '30027bdec47e', 1, 49);
INSERT INTO public.vector (model, digest, vector) VALUES ('cdac830411c9500aa455', '0aab5aae776405bcdc51824852e9e95e', '\x4a0ef927ffd349e6df0019c112d5eecaf403f401e2f5ea10312d0b16dedd0cc630d6f625fd0739e421ea43fa14100c26010a22bbc514f31be50efaf9dffbf72d57060516affd3af40510c89ad4243330f9f5bb1ae607fbd8f1df01013b1dae0de223e0631e0e0f0bf220f9e608e2aa23bdd3152225dc08e90a02d6dccee8fb00c8f61f76edf2f2f4c6193fb9f6d145171efdfd10fd30f0130d00faf84112472adb11080ff6dc1025faeac0211028fef53212f6eecffa110ad346e70f08f2e83be73c2520110904e7ff7f1b27fde8df0ebf14be02280c03ba01d3dfe50e15bb0024bbbb28e3d10c08e206d6d9fd3b211540e3c3d6c3ddb600e60f86f90725d307f044a73542ad0c23f1fc567c01e80215f2dc02efdcf6f555ee10e3d30b11da60d6e1c70425e23becba02e6493cfef5edf819e50bef5617caede2f5010b0cc700e6e7f003ee1e2edf1745cd32aef5d60beb5bf50df02dfbd60beb2e5e16211319f1bc07193edc09e8033219ed12110d1f3cd1da13111b0a00ee17f8ed0ffa46fc');
INSERT INTO public.vector (model, digest, vector) VALUES ('cdac830411c9500aa455', '504ab7ebebd04cfb14af167eeedae111', '\xbe37c408080f4307f13237f602d8b3fd01e6caf519e7ec23f32fe04d10b4252b232ff8190af0e72fa315041352d9b0e30ae903ecf4b919db08defce23117f0212914c4ddcfd6bff5303a2508f70209e7d6ed072904075316181c1b0eff13f11cc7da09630922e5ead0dc432927f3e80aedef0803361a410c2aeec3cdeedf3b00d3defe20f902e9e4bfd7140b1737defafc15c8ee01b613fd0a02d1f3271ecfd9eeecfb2a110c0dcd1efae6e21c2c0ef6fb21fd1e1709e3f615093234276afccef804d6de41e0b1fb142fe9cbe50efbc5deefd8ebcfe41fe6fc0adb0542d77f00ee11da09cbefe2086d2b0fb8f6dd45e3e3ee143f1e40020fe54a270c0cc522fce83be9c12eea02112b1439f7f80307000bfdf306e114b916fe00f62e1201fc04f9bf110223eff3f4dce218f9f2f90c240cfef31cfedbefdfe9daf0ec37e00500f6d444290be4ebfaeb09521cd9eb05ecf123ec36f5091ef4ed1d4c1fdf0d3a4e11dad5d03012182f29cfdbe2e00f2eb3cabb0b00ff19ece7e3f5002327172611');
INSERT INTO public.vector (model, digest, vector) VALUES ('cdac830411c9500aa455', '54c39db81b8bb75d4b16c60b70e700cb', '\x080fef07def906d1fc0004deccd7b4d212e547cd0ddfd5e24528ff2ee9f8dcfefb0226e3e11003e7cccfefe8db130a4ffe7f40f1f05a03fe16e6e109b8ffbc321aeaf8f2dad7fadee8f3120025fb45bfd237f7423e06123529fe2d14f7d1bcf41131275717100cfb0f160510eff6f7fc12ed0c29e61508102132d2ed9bfd37001e27430424fb26323e2cda10f6e600fe1b401d3c06aaf2264e19e8f7ec223f1617ecddfb1bf10fc30ae20fd9bf113122292906e40be7fc1f3bc91adb20fef51cb6f00d071b26df064501001c0eefba1706f72005372a0f4a0217d0dafe2c1700e517fefe08dcf9ccff2fe2f6d6040e0beec3ea31e6051c052622eb05c81edcb0ea10f3d7ca0c21135de61c63f6dce0da0ef8e7c4f528d542f4ca0d0707e0102fdcc92ecd331903280cf1fb2a1105d807eee2e410e4f912e702e4f1e6aff5e4000fdc30f33cc21efc19f61cecf5ca1df8dafaa6c0d020000ef4dafe4c1d21fc3f0cb0f52102e10bde1215ffee01e9b4dcf7ac0cd93c16eed803f1d6fc14fd27ea');
INSERT INTO public.vector (model, digest, vector) VALUES ('cdac830411c9500aa455', 'c7e49120c8d88e8211ca6eae50dc3663', '\xe52a1500e90bca14c2f70af712051418ad33d7e4febf1df80e30090e45cf3b2404f10d0c1f16f1f60cc8fe152011090423f5c4d7c81303161df922d323ebb42503edfbb11e2ee0e605e905e514e1060dcc20f726101b0f0cf40112f4e0e2f610ebad2968f9191eeec9de2255251fbec447491732f2f5fceb3c131907bef8f80024351f2efe16f5f00d5201e5e2fff9abe93dc1ee29df27123bf911f0f4ff040cad0324fe0bcb19dbcee41ae920230300181cfd1d21c7f1f8fcd1ec122525d833e5e9aaf2340eccff4bff08fbcdc701b4c8e8d7fa640cec03e7e2c302061d0200f70a22fc030117c86a17ea1ef8f3110c270d1b08c426d612d7f3611908180ecdd9fed7132814f3cd2ce2fc18f823292381fd0ef1e9111735fbe6dee6ef43310801e4e718ecf0da2e24e73682cfe607c7f7c5f8ccec15f50211f1d93440131300ddee11ee1b2c03760ad9132c395327e70939c2d0c8cd16082afc2935102719f5ef22e211251728e3f02500f8c0e2d9e4c4eb13030c1f2cf407e4f34742283eec');
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note, template, quiet, content_digest, source, author, message, commit, files) VALUES ('0b9e7e4831202caf57a0', 1, '0b9e54630fa4', '2026-12-29 05:17:17.152664+00', 'added', false, 'prompt added', '{"name": "review", "title": "Review code", "arguments": [{"name": "code", "required": true}], "icons": [{"src": "data:image/svg+xml,%3Csvg%20xmlns%3D%27http%3A//www.w3.org/2000/svg%27/%3E"}]}', 'Check {{code}}', '1.0', '', NULL, false, '3edb47b8cef0c094c53b', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note, template, quiet, content_digest, source, author, message, commit, files) VALUES ('0b9ef22f04e4e9a396d3', 1, '0b9e54630fa4', '2026-12-29 05:17:17.152664+00', 'added', false, 'prompt added', '{"name": "retired", "arguments": []}', NULL, '1.0', '', NULL, false, '90872555be809ad73f66', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note, template, quiet, content_digest, source, author, message, commit, files) VALUES ('0b9ef22f04e4e9a396d3', 2, '0b9e54630fa4', '2026-12-29 05:17:17.9802+00', 'removed', true, 'prompt removed', '{"name": "retired", "arguments": []}', 'retired', '1.0', '', '{"arguments": [], "messages": [{"role": "user", "parts": ["retired"]}]}', false, '90872555be809ad73f66', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note, template, quiet, content_digest, source, author, message, commit, files) VALUES ('0b9e7e4831202caf57a0', 2, '0b9e54630fa4', '2026-12-29 05:17:17.922616+00', 'changed', true, 'argument `code` renamed to `diff`; text changed', '{"name": "review", "title": "Review code", "arguments": [{"name": "diff", "required": true}], "icons": [{"src": "data:image/svg+xml,%3Csvg%20xmlns%3D%27http%3A//www.w3.org/2000/svg%27/%3E"}]}', 'Read {{diff}} ﷐0000 é', '1.0', 'Takes a diff now.', NULL, false, '54249e9fe9896aaa7336', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note, template, quiet, content_digest, source, author, message, commit, files) VALUES ('492705a62e82dc37dd86', 1, '492767c11451', '2026-12-29 05:17:20.252504+00', 'added', false, 'prompt added', '{"name": "former", "arguments": []}', NULL, '1.0', '', NULL, false, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note, template, quiet, content_digest, source, author, message, commit, files) VALUES ('d2cc86b2eb7d5097f9fe', 1, 'd2cc2a17cf3f', '2026-12-29 05:17:21.122002+00', 'added', false, 'prompt added', '{"description": "", "name": "payroll", "arguments": [{"name": "month", "required": true}]}', 'Check the payroll for {{month}}.', '', '', NULL, false, 'd7d9a26b1783c4183798', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note, template, quiet, content_digest, source, author, message, commit, files) VALUES ('300264f6cc16b1c0ffb4', 1, '30027bdec47e', '2026-12-29 05:17:21+00', 'added', false, 'prompt added', '{"name": "capital", "title": "Capital", "description": "Names a capital.", "arguments": [{"name": "country", "required": true}]}', 'What is the capital of {{country}}?', '9847d742e037cbf2cfaaec8e8e92775b8c2412d5', '', '{"arguments": [{"name": "country", "required": true}], "messages": [{"role": "user", "parts": ["What is the capital of ", {"names": ["country"]}, "?"]}]}', true, 'b99fc6f20d4462d67079', '---
description: Names a capital.
arguments:
  - name: country
    required: true
examples:
  - name: Japan
    arguments: {country: Japan}
    expect:
      - not_contains: Kyoto
  - name: France
    arguments: {country: France}
    expect:
      - contains: Paris
---
What is the capital of {{country}}?
', 'Test', 'Add a prompt and a skill', '9847d742e037cbf2cfaaec8e8e92775b8c2412d5', NULL);
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note, template, quiet, content_digest, source, author, message, commit, files) VALUES ('3002e5f8abdbe357d4e5', 1, '30027bdec47e', '2026-12-29 05:17:21+00', 'added', false, 'prompt added', '{"name": "steps", "title": "Steps", "description": "Helps with steps.", "arguments": []}', 'Follow the steps.', '9847d742e037cbf2cfaaec8e8e92775b8c2412d5', '', '{"arguments": [], "messages": [{"role": "user", "parts": ["Follow the steps."]}]}', true, '57d85e2d7cd46ea1e529', '---
name: steps
description: Helps with steps.
---
Follow the steps.
', 'Test', 'Add a prompt and a skill', '9847d742e037cbf2cfaaec8e8e92775b8c2412d5', '{"list.txt": "sha256:91fbb43c114380652d3da1f0b01691f0fe4f72659738c1f22be07294e09b4bc8"}');
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note, template, quiet, content_digest, source, author, message, commit, files) VALUES ('300264f6cc16b1c0ffb4', 2, '30027bdec47e', '2026-12-29 05:17:24.029051+00', 'changed', false, 'text changed', '{"name": "capital", "title": "Capital", "description": "Names a capital.", "arguments": [{"name": "country", "required": true}]}', 'Tell me something about {{country}}.', '0b0444e4a980d1c6cb0841d6d9059f11b8c6ac85', '', '{"arguments": [{"name": "country", "required": true}], "messages": [{"role": "user", "parts": ["Tell me something about ", {"names": ["country"]}, "."]}]}', false, '7f61bc700bbd664b4c57', '---
description: Names a capital.
arguments:
  - name: country
    required: true
examples:
  - name: Japan
    arguments: {country: Japan}
    expect:
      - not_contains: Kyoto
  - name: France
    arguments: {country: France}
    expect:
      - contains: Paris
---
Tell me something about {{country}}.
', 'Test', 'Ask less', '0b0444e4a980d1c6cb0841d6d9059f11b8c6ac85', NULL);
INSERT INTO public.webhook (id, format, sealed, site, server, collection, breaking_only, base_url, created_at, failures, paused_until, lease_ends_at) VALUES ('1356caf7fbff', 'json', 'gAAAAABrM0JhBTHgJtgynt2Ap6laTyi6L5KR3DRnErAt0zHiUsvAbDCNCbQadSh0z97VbF3985SscQuM2UEM6PBKq1GlyHLw6BNfby5kMKl4Y28u8FbHXZXxF0WFzbYkgVhIcCzWVkv_Ow16-FtNC6AzeAAxGueJksIyqfuIMir3Y0wXtLkGFClPQKYEBXMNsV4PtxeHCiAQErtyV2vNoxOpiY01zWTWUdIbAFoE4DgY1qcXPZye5Bk=', '127.0.0.1', NULL, NULL, false, 'http://127.0.0.1:35821', '2026-12-29 05:17:21.52483+00', 0, '2026-12-29 05:17:21.524892+00', '2026-12-29 05:17:24.620673+00');
ALTER TABLE ONLY public.added_model
    ADD CONSTRAINT added_model_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.added_server
    ADD CONSTRAINT added_server_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.allowance
    ADD CONSTRAINT allowance_pkey PRIMARY KEY (day, person);
ALTER TABLE ONLY public.auto_run
    ADD CONSTRAINT auto_run_pkey PRIMARY KEY (prompt_id);
ALTER TABLE ONLY public.collection
    ADD CONSTRAINT collection_pkey PRIMARY KEY (slug);
ALTER TABLE ONLY public.collection_slug
    ADD CONSTRAINT collection_slug_pkey PRIMARY KEY (slug);
ALTER TABLE ONLY public.counted
    ADD CONSTRAINT counted_pkey PRIMARY KEY (week, mark);
ALTER TABLE ONLY public.declaration
    ADD CONSTRAINT declaration_pkey PRIMARY KEY (server_id, replica);
ALTER TABLE ONLY public.delivery
    ADD CONSTRAINT delivery_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.edit
    ADD CONSTRAINT edit_pkey PRIMARY KEY (server_id, path, branch);
ALTER TABLE ONLY public.editor_contact
    ADD CONSTRAINT editor_contact_pkey PRIMARY KEY (person);
ALTER TABLE ONLY public.editor_grant
    ADD CONSTRAINT editor_grant_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.example
    ADD CONSTRAINT example_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.headcount
    ADD CONSTRAINT headcount_pkey PRIMARY KEY (subject, server_id, week);
ALTER TABLE ONLY public.icon
    ADD CONSTRAINT icon_pkey PRIMARY KEY (server_id, id);
ALTER TABLE ONLY public.label_move
    ADD CONSTRAINT label_move_pkey PRIMARY KEY (prompt_id, created_at, label);
ALTER TABLE ONLY public.label
    ADD CONSTRAINT label_pkey PRIMARY KEY (prompt_id, label);
ALTER TABLE ONLY public.membership
    ADD CONSTRAINT membership_pkey PRIMARY KEY (slug, prompt_id);
ALTER TABLE ONLY public.model_policy
    ADD CONSTRAINT model_policy_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.model_usage
    ADD CONSTRAINT model_usage_pkey PRIMARY KEY (prompt_id, day, model);
ALTER TABLE ONLY public.oauth_record
    ADD CONSTRAINT oauth_record_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.person
    ADD CONSTRAINT person_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.prompt
    ADD CONSTRAINT prompt_gateway_name_key UNIQUE (gateway_name);
ALTER TABLE ONLY public.prompt
    ADD CONSTRAINT prompt_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.server
    ADD CONSTRAINT server_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.server_removal
    ADD CONSTRAINT server_removal_pkey PRIMARY KEY (server_id, created_at);
ALTER TABLE ONLY public.server_usage
    ADD CONSTRAINT server_usage_pkey PRIMARY KEY (server_id, event);
ALTER TABLE ONLY public.shared_value
    ADD CONSTRAINT shared_value_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.star
    ADD CONSTRAINT star_pkey PRIMARY KEY (person, prompt_id);
ALTER TABLE ONLY public.stored_answer
    ADD CONSTRAINT stored_answer_pkey PRIMARY KEY (prompt_id, version, model, arguments_digest);
ALTER TABLE ONLY public.token
    ADD CONSTRAINT token_digest_key UNIQUE (digest);
ALTER TABLE ONLY public.token
    ADD CONSTRAINT token_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.usage
    ADD CONSTRAINT usage_pkey PRIMARY KEY (prompt_id, day, version, event, client);
ALTER TABLE ONLY public.vector
    ADD CONSTRAINT vector_pkey PRIMARY KEY (model, digest);
ALTER TABLE ONLY public.version
    ADD CONSTRAINT version_pkey PRIMARY KEY (prompt_id, number);
ALTER TABLE ONLY public.webhook
    ADD CONSTRAINT webhook_pkey PRIMARY KEY (id);
CREATE INDEX ix_delivery_created ON public.delivery USING btree (webhook_id, created_at);
CREATE INDEX ix_delivery_due ON public.delivery USING btree (webhook_id, due_at);
CREATE INDEX ix_example_prompt_id ON public.example USING btree (prompt_id);
CREATE INDEX ix_headcount_week ON public.headcount USING btree (week);
CREATE INDEX ix_label_label ON public.label USING btree (label);
CREATE INDEX ix_model_usage_day ON public.model_usage USING btree (day);
CREATE INDEX ix_prompt_revision ON public.prompt USING btree (server_id, revision);
CREATE INDEX ix_usage_day ON public.usage USING btree (day);
CREATE INDEX ix_version_created_at ON public.version USING btree (created_at);
ALTER TABLE ONLY public.auto_run
    ADD CONSTRAINT auto_run_prompt_id_fkey FOREIGN KEY (prompt_id) REFERENCES public.prompt(id);
ALTER TABLE ONLY public.declaration
    ADD CONSTRAINT declaration_server_id_fkey FOREIGN KEY (server_id) REFERENCES public.server(id);
ALTER TABLE ONLY public.delivery
    ADD CONSTRAINT delivery_webhook_id_fkey FOREIGN KEY (webhook_id) REFERENCES public.webhook(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.edit
    ADD CONSTRAINT edit_server_id_fkey FOREIGN KEY (server_id) REFERENCES public.server(id);
ALTER TABLE ONLY public.editor_grant
    ADD CONSTRAINT editor_grant_id_fkey FOREIGN KEY (id) REFERENCES public.token(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.example
    ADD CONSTRAINT example_prompt_id_fkey FOREIGN KEY (prompt_id) REFERENCES public.prompt(id);
ALTER TABLE ONLY public.icon
    ADD CONSTRAINT icon_server_id_fkey FOREIGN KEY (server_id) REFERENCES public.server(id);
ALTER TABLE ONLY public.label_move
    ADD CONSTRAINT label_move_prompt_id_fkey FOREIGN KEY (prompt_id) REFERENCES public.prompt(id);
ALTER TABLE ONLY public.label
    ADD CONSTRAINT label_prompt_id_fkey FOREIGN KEY (prompt_id) REFERENCES public.prompt(id);
ALTER TABLE ONLY public.membership
    ADD CONSTRAINT membership_prompt_id_fkey FOREIGN KEY (prompt_id) REFERENCES public.prompt(id);
ALTER TABLE ONLY public.membership
    ADD CONSTRAINT membership_slug_fkey FOREIGN KEY (slug) REFERENCES public.collection(slug) ON DELETE CASCADE;
ALTER TABLE ONLY public.model_usage
    ADD CONSTRAINT model_usage_prompt_id_fkey FOREIGN KEY (prompt_id) REFERENCES public.prompt(id);
ALTER TABLE ONLY public.prompt
    ADD CONSTRAINT prompt_server_id_fkey FOREIGN KEY (server_id) REFERENCES public.server(id);
ALTER TABLE ONLY public.server_removal
    ADD CONSTRAINT server_removal_server_id_fkey FOREIGN KEY (server_id) REFERENCES public.server(id);
ALTER TABLE ONLY public.server_usage
    ADD CONSTRAINT server_usage_server_id_fkey FOREIGN KEY (server_id) REFERENCES public.server(id);
ALTER TABLE ONLY public.star
    ADD CONSTRAINT star_prompt_id_fkey FOREIGN KEY (prompt_id) REFERENCES public.prompt(id);
ALTER TABLE ONLY public.stored_answer
    ADD CONSTRAINT stored_answer_prompt_id_fkey FOREIGN KEY (prompt_id) REFERENCES public.prompt(id);
ALTER TABLE ONLY public.usage
    ADD CONSTRAINT usage_prompt_id_fkey FOREIGN KEY (prompt_id) REFERENCES public.prompt(id);
ALTER TABLE ONLY public.usage
    ADD CONSTRAINT usage_server_id_fkey FOREIGN KEY (server_id) REFERENCES public.server(id);
ALTER TABLE ONLY public.version
    ADD CONSTRAINT version_prompt_id_fkey FOREIGN KEY (prompt_id) REFERENCES public.prompt(id);
ALTER TABLE ONLY public.version
    ADD CONSTRAINT version_server_id_fkey FOREIGN KEY (server_id) REFERENCES public.server(id);
