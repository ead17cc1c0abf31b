SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.added_server (
    name text NOT NULL,
    groups json NOT NULL,
    sealed text NOT NULL
);
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.collection (
    slug text NOT NULL,
    name text NOT NULL,
    description text NOT NULL
);
CREATE TABLE public.example (
    id text NOT NULL,
    prompt_id text NOT NULL,
    name text NOT NULL,
    arguments json NOT NULL,
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.icon (
    server_id text NOT NULL,
    id text NOT NULL,
    media_type text NOT NULL,
    data bytea NOT NULL
);
CREATE TABLE public.membership (
    slug text NOT NULL,
    prompt_id text NOT NULL
);
CREATE TABLE public.oauth_record (
    key text NOT NULL,
    sealed text NOT NULL,
    expires_at timestamp with time zone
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
    capture_error text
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
    lease_ends_at timestamp with time zone NOT NULL
);
CREATE TABLE public.shared_value (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.star (
    person text NOT NULL,
    prompt_id text NOT NULL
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
    note text NOT NULL
);
INSERT INTO public.added_server (name, groups, sealed) VALUES ('team', '["eng"]', 'gAAAAABrL65yng54JEtWlopr51GCb94v8nnAzSlFUFgfssqLD9E2hMSvY5_fSxuKdnrjgf5NWSzPM-8exHAGUH-hEpJIRB-4F6AG8uHUYnr_JTOSHLtDJEHLfeRckZjVq82sQtXjEux8bkJIcR45APySd6EUenfnZp0WryUw4rwDBAbMvuf0rxVNRoe9o2_P_EDpK06QvMmM');
INSERT INTO public.added_server (name, groups, sealed) VALUES ('hr', '[]', 'gAAAAABrL65ze_aHasoOcVXDov_WdWPUMiMTQRFhcFIQYlGNV9kl1gYRWVACloX099Ct3rmT8Xtm5UA9Ktdpx9APUGSJUB9gNdDbJuULvdKHpEvoaXhNDVQz6bvX5e9HVN4XDk1bqO0rBuj2NlwWS8dHyMJIRkaWxwCDcOOraJwZ5yUZXteUAuo=');
INSERT INTO public.alembic_version (version_num) VALUES ('0001');
INSERT INTO public.collection (slug, name, description) VALUES ('on-call', 'On call', '');
INSERT INTO public.example (id, prompt_id, name, arguments, created_at) VALUES ('c269f7caa8e7aeff', '0b9e7e4831202caf57a0', 'Small fix', '{"diff": "- a\n+ b"}', '2026-12-26 12:09:23.433545+00');
INSERT INTO public.icon (server_id, id, media_type, data) VALUES ('0b9e54630fa4', 'a87cba1d08bc5397e7f4', 'image/svg+xml', '\x3c73766720786d6c6e733d27687474703a2f2f7777772e77332e6f72672f323030302f737667272f3e');
INSERT INTO public.membership (slug, prompt_id) VALUES ('on-call', '0b9e7e4831202caf57a0');
INSERT INTO public.oauth_record (key, sealed, expires_at) VALUES ('d2cc2a17cf3f/3b5790b644b9e719e98f5f7bc7831ae5/tokens/a3232d0d069ad15734f0a64634ae14b8723969e1b34d91982ca2c6aa2769647f', 'gAAAAABrL65zoogDkMdMk2YzwJRssHVl_S2ak3UY8Ut64VUWDDvbL-I0kEdcKqo04mN9KRSI8SOJ5AWWVVB_ueNF2j_S5ipUfmRL1MCV1hRci4I_wM8jF1ZooJjHjLPPGbmREoNypy_C3PSSOLG4JIUS2Y8M1Z_6G4V5jAQvNHhZnPKR64cg9NvPS2lNwrrxrzR5pjWHS9FMfz9xXfgWkonAAAzdUe2JUInvBMWXMrbTvaFjW2Elqm0h5ceQzQt0qoU-ET-vVJGBGjQP3hnZ2GlzP4z4mfO8SQEt_k0VzqYAjvzgvRR21UvhJcbd69esc9KFDr3TpeUiYh43ObKPWDzOGcT7Z28jme3qUtDS-BASkof39OeOOH3WNNWqxN1XkuoLifZGCDyOYWz-kCl7DIxjlfiP4eUi5dekbR1hxCoXoSmxkhCx5zLUY-OOe05xVIgJoc_fo-jE2sRIwjbKcTL3OqpYjbyFfYuxBsk0ADo7y1l3KRHD867-hBqqJdJT-O9X93_sLrso8FFqZimVYuub-wp04OBpSLwm2i0KuzhFMDdVZB4JGaBaLNXK5EKzOLOY1_PDbp-JxIIM7l3FAYI04-vgMSbUsheLvnmnGkwKdhXiAw7o1tPDL-_m9uHLuRcTwlXsr-FbdiamXisL9jwG4eQ9oD0rVRA8i82WbimktAukoV7IjzTv8ZAby5iknuelvy3tYC6LxktO3z8YGct39UtI3RUev_kHXKNfzfXo47ZVnNcAKFmr0C1MhmTs_B1Z9m-xrqwo4AcXmsVrgx75U1v61uV984HdUsf4lf9Zg5EivHxwC0eURwk1EdjiyYBFp8TGf-U-5HlkLndSei4ZdBPE6-eIEmicd-ZvtioRRuT-mNShga_jx7ou9thytwRbN85UfuTbu-lWv0_-ak3lWj4LwjYaiAdj2gaMqBlUXZ3wOyElv2WOb8_5yPJScvD8I6qnjYnqbxYmGDxyvtHrv1v_z1Tdoltv2qQmtknY_7_RBDTdnWffpHqUBB38rzW6NIZ0La027DeCgdj7d3OZt_J340dEV_oRWm0aeH9JD_q4Qo_lX7BxcWHL-EYgyCIb_raSi4g8b3ZBZAn3TD0rV-ULNYRI9pfN3hGYdtkre0k0waq_yOziZlXvjouNsmCm1kN2pFNgLt5dcXjRkgvjftysL06Xt2ScRjTRamXF7q-lPdl7W0OEy8XGGuzQoZ48hBJphmlcOmx9Q568DFlmF0EaWMYClLVLsO_mHMQqyUzjHOZ9j_huOvR4wPZrDg9vXlwH7lZaIgJXjW2vVP2_oxvdnCXhC35f5GFBr9KuJjPvRYz2kN_fLfrrsXmhRITUTzVqhKoqhbB9DwkEcIJGG1rZBvq7e4I4wGFs5bBSWXY87JheAQzpLzjQ1dhqbcSsZBEds-qLc4gOO9awaO3VXyjUG8bsa6UDCpp98ILjydJ2AW15BIyTRgPq5rlZ38kaD1I4ypMymO4wE27xoRSHkBw4_YuTOCJIyZqnB_09y7_uSIf5fN1GmqaGS8LYMA3suz9dKgYLiwpFd_fUdhUAc2Z8FYdZwFxdVt42nByUzyhCWAlw5VTbRl7qaUHXFFrtW5BhyFNfHSM1AUbcWlV1B3Uhtq38bNvTVr9yjOaEdx4E7lw3X7IJh4hCqxIs2VGJqU64pa8UaDtQ5UNcA4K6FLrLsgEBvK38lPGlYpEf-xprvF5FVlCma4naB8d2y9ZuEZzIO715U6fB7A4CsfzshLGA_AxGxSuCu_b3PcScEEXcAC-KxpeeeFkwhBc2ocXuZ9PN_mbkPGjSPIAid0K27aJEZtE1ac8V5olOR9g6NrVCTH6Q2rV3EHtIieXQvTz85KjWmwhalARRrnS6ykMoNGZ8HEuwBvQHbo3om7zz0mVEoCdwda07auSgLxTsdo33vh5acUJ3OkXyzQiy0taBCHnigOIc1IoW5UdQMRLicfEKOAieOYaB-mH4RCZVF9PG_p3jIKRQONx6L7kAqcGPpvfQwOUTSBPkCQg7utUkKfZ8vhmM4EDDLjoN23pYmmgolh1LXKzeVCtodNq1ApDiBebqWAx0oQ==', NULL);
INSERT INTO public.oauth_record (key, sealed, expires_at) VALUES ('d2cc2a17cf3f/pending_authorization/e76d30733100a98c618477313469475f59ff5b3a42f81799b4af3d622a5caeff', 'gAAAAABrL65zopcN3eQg1fkxlccwInfvYB-wGHuScW14S8ADANAkdsqmvhiXw35hwIFga2Fm5iG5aJscTJ5i2IzVkc87qGZdFCXhvMBZwNK7HXw93aQkvWr1N-gAVn7B7afw_nkfl0jMx0PDpJ6d7rE0d6s5ZVWuj02mEXorHj-Mij4ifbkVh8ID64725mqI5_OSZR6HeV7NcHQxZJqVr1s5VG-7ocg0-3bRsnWZZDcpQC3MfGXgBRItQ9cqXe9vO33G2E9IbPF4IUqV309bteiNfOQZvEUDQe4blUGv54OsqsyZet7CtWMJDiNvy0GM9Q7gLEkhAoWuUEz6ppBOeBWFLyuQRz6EanG_MTdQQX6BEEjZrb4JEkK-ByzEbZE5amMJJZGrI7ycq8-8PzbZEfGNn60cqj3L1Y9dBDGF5m6vXym4pmz90ZR-iCC7GKYzNK9kXcff9bE5voRG9OjQSkhSIQEUGCm3gmEqStxJSPNe__2hTx2V6AvZcRw5bN1HspxY6T1grdlfArJdYLy2eG-1V5upVAU3l0CjZs6Zw1aQlCfzD81rXlp6FDZjiaN5S1tlNbJ0E7-xiH9wkbt60k3osqWjSvhacirNKVjslFnil9yUA-Jt34JvqofTrzE8-w9MM064N9aicLF3hPTFutjNiJDOoQcYiZ5C3pB8LcekUfRSXlkAgnNURBnMukVoWbgRq4VPlFpfMtTgZ5zKqxWfR9Ek-MJc-Jm-Fr1w2qPU3llhzBrdG_o=', '2026-12-26 13:09:23.930513+00');
INSERT INTO public.prompt (id, server_id, name, gateway_name, descriptor, digest, icon_id, dark_icon_id, tags, revision, version, removed, changed_at, broken_at, capture_wanted, capture_off, capture_arguments, capture_state, capture_error) VALUES ('0b9ef22f04e4e9a396d3', '0b9e54630fa4', 'retired', 'team_retired', '{"name": "retired", "arguments": []}', '7da84f86f33d1ac939ca', NULL, NULL, '[]', 4, 2, true, '2026-12-26 12:09:23.238974+00', '2026-12-26 12:09:23.238974+00', false, false, NULL, 'captured', NULL);
INSERT INTO public.prompt (id, server_id, name, gateway_name, descriptor, digest, icon_id, dark_icon_id, tags, revision, version, removed, changed_at, broken_at, capture_wanted, capture_off, capture_arguments, capture_state, capture_error) VALUES ('0b9e7e4831202caf57a0', '0b9e54630fa4', 'review', 'team_review', '{"name": "review", "arguments": [{"name": "diff", "required": true}], "title": "Review code", "icons": [{"src": "data:image/svg+xml,%3Csvg%20xmlns%3D%27http%3A//www.w3.org/2000/svg%27/%3E"}]}', '9ca5bb6146d97e05b2f3', 'a87cba1d08bc5397e7f4', NULL, '["quality"]', 5, 2, false, '2026-12-26 12:09:23.225975+00', '2026-12-26 12:09:23.225975+00', false, false, NULL, 'captured', NULL);
INSERT INTO public.prompt (id, server_id, name, gateway_name, descriptor, digest, icon_id, dark_icon_id, tags, revision, version, removed, changed_at, broken_at, capture_wanted, capture_off, capture_arguments, capture_state, capture_error) VALUES ('d2cc86b2eb7d5097f9fe', 'd2cc2a17cf3f', 'payroll', 'hr_payroll', '{"arguments": [{"name": "month", "required": true}], "description": "", "name": "payroll"}', 'dfd6c02a78880b95eac5', NULL, NULL, '[]', 2, 1, false, '2026-12-26 12:09:23.994187+00', NULL, false, false, NULL, 'captured', NULL);
INSERT INTO public.server (id, name, configured, setup, groups, capture_mode, status, error, failing_since, warnings, rejections, transport, protocol_version, version, icon_id, dark_icon_id, prompt_count, refreshed_at, recaptured_at, stamp, revision, restarts, lease_holder, lease_ends_at) VALUES ('d2cc2a17cf3f', 'hr', true, '{"transport": "http", "origin": "", "added": true, "command": null, "args": [], "env": [], "url": "http://127.0.0.1:37749/mcp", "headers": [], "folder": null, "runnable": true, "warnings": []}', '[]', 'all', 'ok', NULL, NULL, '[]', '[]', 'http', '2026-07-28', '', NULL, NULL, 1, '2026-12-26 12:09:24.001342+00', '2026-12-26 12:09:24.061551+00', 8, 2, 1, '', '2026-12-26 12:09:24.304346+00');
INSERT INTO public.server (id, name, configured, setup, groups, capture_mode, status, error, failing_since, warnings, rejections, transport, protocol_version, version, icon_id, dark_icon_id, prompt_count, refreshed_at, recaptured_at, stamp, revision, restarts, lease_holder, lease_ends_at) VALUES ('0b9e54630fa4', 'team', true, '{"transport": "http", "origin": "", "added": true, "command": null, "args": [], "env": [], "url": "http://127.0.0.1:42945/mcp", "headers": ["X-Key"], "folder": null, "runnable": true, "warnings": []}', '["eng"]', 'all', 'ok', NULL, NULL, '[]', '[]', 'http', '2025-11-25', '1.0', NULL, NULL, 1, '2026-12-26 12:09:23.243705+00', '2026-12-26 12:09:23.286109+00', 15, 5, 2, '', '2026-12-26 12:09:24.304346+00');
INSERT INTO public.shared_value (name, value) VALUES ('catalog', 'f0db1064594bc2e1ec399d482544a8f8b6420255fc09eca37ecbe052f97fd8d3');
INSERT INTO public.shared_value (name, value) VALUES ('input-state', '4f75ab1608baff74e2eee6e399a6829490e574f111d0005d878b95b9446a96f8');
INSERT INTO public.shared_value (name, value) VALUES ('session', 'b1a4a91227df0c47645e653efa160b28fc54118969b5afa06c8e7d88f39fe381');
INSERT INTO public.star (person, prompt_id) VALUES ('local', '0b9e7e4831202caf57a0');
INSERT INTO public.token (id, digest, kind, name, person, role, groups, parent_id, created_at, expires_at) VALUES ('a95fba20f9c5', '790166a76f633f03f3e0f0046d63c484c3e347ee8fa58037300eece1f55984a3', 'api', 'ci', 'token:90a5373051270d42', 'viewer', '["eng"]', NULL, '2026-12-26 12:09:18.489623+00', NULL);
INSERT INTO public.usage (prompt_id, day, version, event, client, server_id, count, microseconds) VALUES ('0b9e7e4831202caf57a0', '2026-12-26', 2, 'copy', 'zed', '0b9e54630fa4', 1, 0);
INSERT INTO public.usage (prompt_id, day, version, event, client, server_id, count, microseconds) VALUES ('0b9e7e4831202caf57a0', '2026-12-26', 2, 'preview', '', '0b9e54630fa4', 1, 10279);
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note) VALUES ('0b9e7e4831202caf57a0', 1, '0b9e54630fa4', '2026-12-26 12:09:22.938895+00', 'added', false, 'prompt added', '{"name": "review", "arguments": [{"name": "code", "required": true}], "title": "Review code", "icons": [{"src": "data:image/svg+xml,%3Csvg%20xmlns%3D%27http%3A//www.w3.org/2000/svg%27/%3E"}]}', 'Check {{code}}', '1.0', '');
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note) VALUES ('0b9ef22f04e4e9a396d3', 1, '0b9e54630fa4', '2026-12-26 12:09:22.938895+00', 'added', false, 'prompt added', '{"name": "retired", "arguments": []}', 'retired', '1.0', '');
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note) VALUES ('0b9ef22f04e4e9a396d3', 2, '0b9e54630fa4', '2026-12-26 12:09:23.238974+00', 'removed', true, 'prompt removed', '{"name": "retired", "arguments": []}', 'retired', '1.0', '');
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note) VALUES ('0b9e7e4831202caf57a0', 2, '0b9e54630fa4', '2026-12-26 12:09:23.225975+00', 'changed', true, 'argument `code` renamed to `diff`; text changed', '{"name": "review", "arguments": [{"name": "diff", "required": true}], "title": "Review code", "icons": [{"src": "data:image/svg+xml,%3Csvg%20xmlns%3D%27http%3A//www.w3.org/2000/svg%27/%3E"}]}', 'Read {{diff}} ﷐0000 é', '1.0', 'Takes a diff now.');
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note) VALUES ('d2cc86b2eb7d5097f9fe', 1, 'd2cc2a17cf3f', '2026-12-26 12:09:23.994187+00', 'added', false, 'prompt added', '{"arguments": [{"name": "month", "required": true}], "description": "", "name": "payroll"}', 'Check the payroll for {{month}}.', '', '');
ALTER TABLE ONLY public.added_server
    ADD CONSTRAINT added_server_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.collection
    ADD CONSTRAINT collection_pkey PRIMARY KEY (slug);
ALTER TABLE ONLY public.example
    ADD CONSTRAINT example_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.icon
    ADD CONSTRAINT icon_pkey PRIMARY KEY (server_id, id);
ALTER TABLE ONLY public.membership
    ADD CONSTRAINT membership_pkey PRIMARY KEY (slug, prompt_id);
ALTER TABLE ONLY public.oauth_record
    ADD CONSTRAINT oauth_record_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.prompt
    ADD CONSTRAINT prompt_gateway_name_key UNIQUE (gateway_name);
ALTER TABLE ONLY public.prompt
    ADD CONSTRAINT prompt_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.server
    ADD CONSTRAINT server_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.shared_value
    ADD CONSTRAINT shared_value_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.star
    ADD CONSTRAINT star_pkey PRIMARY KEY (person, prompt_id);
ALTER TABLE ONLY public.token
    ADD CONSTRAINT token_digest_key UNIQUE (digest);
ALTER TABLE ONLY public.token
    ADD CONSTRAINT token_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.usage
    ADD CONSTRAINT usage_pkey PRIMARY KEY (prompt_id, day, version, event, client);
ALTER TABLE ONLY public.version
    ADD CONSTRAINT version_pkey PRIMARY KEY (prompt_id, number);
CREATE INDEX ix_example_prompt_id ON public.example USING btree (prompt_id);
CREATE INDEX ix_prompt_revision ON public.prompt USING btree (server_id, revision);
CREATE INDEX ix_usage_day ON public.usage USING btree (day);
CREATE INDEX ix_version_created_at ON public.version USING btree (created_at);
ALTER TABLE ONLY public.example
    ADD CONSTRAINT example_prompt_id_fkey FOREIGN KEY (prompt_id) REFERENCES public.prompt(id);
ALTER TABLE ONLY public.icon
    ADD CONSTRAINT icon_server_id_fkey FOREIGN KEY (server_id) REFERENCES public.server(id);
ALTER TABLE ONLY public.membership
    ADD CONSTRAINT membership_prompt_id_fkey FOREIGN KEY (prompt_id) REFERENCES public.prompt(id);
ALTER TABLE ONLY public.membership
    ADD CONSTRAINT membership_slug_fkey FOREIGN KEY (slug) REFERENCES public.collection(slug) ON DELETE CASCADE;
ALTER TABLE ONLY public.prompt
    ADD CONSTRAINT prompt_server_id_fkey FOREIGN KEY (server_id) REFERENCES public.server(id);
ALTER TABLE ONLY public.star
    ADD CONSTRAINT star_prompt_id_fkey FOREIGN KEY (prompt_id) REFERENCES public.prompt(id);
ALTER TABLE ONLY public.usage
    ADD CONSTRAINT usage_prompt_id_fkey FOREIGN KEY (prompt_id) REFERENCES public.prompt(id);
ALTER TABLE ONLY public.usage
    ADD CONSTRAINT usage_server_id_fkey FOREIGN KEY (server_id) REFERENCES public.server(id);
ALTER TABLE ONLY public.version
    ADD CONSTRAINT version_prompt_id_fkey FOREIGN KEY (prompt_id) REFERENCES public.prompt(id);
ALTER TABLE ONLY public.version
    ADD CONSTRAINT version_server_id_fkey FOREIGN KEY (server_id) REFERENCES public.server(id);
