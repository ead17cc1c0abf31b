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
    created_at timestamp with time zone NOT NULL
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
INSERT INTO public.added_model (name, url, sealed_key) VALUES ('openai:gpt-4o', 'http://127.0.0.1:44307/v1', 'gAAAAABrMDVQigMy-Q2cqRCwbj8_R64NICPGiD-qvVuWFdF-9WlZJzhos8aMaRTDRzC_cHb974xOqxTJlHl1_l8QVCCYHBvy9sratI-zeI4i4fucEaPQqb0=');
INSERT INTO public.added_server (name, groups, sealed) VALUES ('team', '["eng"]', 'gAAAAABrMDVNWg0n6O8EVOKNai1zZxf3efU5mSC2BL-7LOQ-2QS-Wc_QYMVMLFG6VB8HvT1OEdRxpKN0PpIDOtPmS6tMmm7tpZCl86cv-sNQo0YGo6aQfVEd1gBqyqzrSxG9sl8-xRRuN7i1w-M6_5-jE5BzjC1VNizqPp_w_0Z1jn54IrRo6Vg5ykEES3XPJLy0Kb364qxRhZXLbZp2LzK0-7f_HzkVCg==');
INSERT INTO public.added_server (name, groups, sealed) VALUES ('hr', '[]', 'gAAAAABrMDVOqo7KtwrTLbY1opm6sULFmipYTbo9GHX3uiyvpwunmlDcOVkX9FTbHqJof2GbyWM1HlorMiGXFdX-LV6Cn_r1LMLZ6d63ounYHqoGlUWkDXBLb6OMgdUmFw-JsiXFDsN5Ov676guWaQRpEfZghz_RInJGoB9WaIq1Rt9vwTkhma2cQ0bywrB7VWwFg4W5YrPn');
INSERT INTO public.added_server (name, groups, sealed) VALUES ('library', '[]', 'gAAAAABrMDVOGcT56eogLgU54C5rreDrj9JM3wMc9ASqoK1EzMGp-PPupJGS-KmP2hTjZgx6vJSjJmpO7_KSILh54TRizGMrHJy_hBwkJdQtXzsHNDy9Tlw2a1Pq4xTw7LCyGtldgPx24m36oXsWOg96ZJAlvasBk0NPMrFsIoiIx_YcuzDbAjZRrpYdngbgIlDlTEAJD4QVRhi2gS72rtyszHsL0ZQL4mwkGn3ksVz2Ww6JuBiQh0k=');
INSERT INTO public.alembic_version (version_num) VALUES ('0008');
INSERT INTO public.allowance (day, person, tokens) VALUES ('2026-12-26', 'local', 72);
INSERT INTO public.auto_run (prompt_id, model, version, problem) VALUES ('300264f6cc16b1c0ffb4', 'openai:gpt-4o', 2, '');
INSERT INTO public.collection (slug, name, description, pinned, form_key, revision) VALUES ('on-call', 'On call', '', false, '', 0);
INSERT INTO public.collection_slug (slug) VALUES ('on-call');
INSERT INTO public.counted (week, mark) VALUES ('2026-12-21', '36ee1791c35ffcb0');
INSERT INTO public.counted (week, mark) VALUES ('2026-12-21', '3bc84a7745503eda');
INSERT INTO public.counted (week, mark) VALUES ('2026-12-21', 'c72729fcc019bcba');
INSERT INTO public.counted (week, mark) VALUES ('2026-12-21', '204bc2c2b437a246');
INSERT INTO public.counted (week, mark) VALUES ('2026-12-21', '4c2c5372caecee11');
INSERT INTO public.counted (week, mark) VALUES ('2026-12-21', 'cc4c8bcf00276b13');
INSERT INTO public.counted (week, mark) VALUES ('2026-12-21', 'fcca9589dc882caa');
INSERT INTO public.declaration (server_id, replica, groups, runnable, ends_at) VALUES ('d2cc2a17cf3f', 'e4c66136cd72cd9a', '[]', true, '2026-12-26 21:44:48.86105+00');
INSERT INTO public.declaration (server_id, replica, groups, runnable, ends_at) VALUES ('30027bdec47e', 'e4c66136cd72cd9a', '[]', true, '2026-12-26 21:44:48.86105+00');
INSERT INTO public.declaration (server_id, replica, groups, runnable, ends_at) VALUES ('0b9e54630fa4', 'e4c66136cd72cd9a', '["eng"]', true, '2026-12-26 21:44:48.86105+00');
INSERT INTO public.declaration (server_id, replica, groups, runnable, ends_at) VALUES ('d2cc2a17cf3f', 'c4d9bbad3a0e8101', '[]', true, '2026-12-26 21:44:50.927434+00');
INSERT INTO public.declaration (server_id, replica, groups, runnable, ends_at) VALUES ('30027bdec47e', 'c4d9bbad3a0e8101', '[]', true, '2026-12-26 21:44:50.927434+00');
INSERT INTO public.declaration (server_id, replica, groups, runnable, ends_at) VALUES ('0b9e54630fa4', 'c4d9bbad3a0e8101', '["eng"]', true, '2026-12-26 21:44:50.927434+00');
INSERT INTO public.delivery (id, webhook_id, events, created_at, due_at, attempts, delivered, answer) VALUES ('msg_2f6b6cf314adaaa15b1ac6ef', 'fb6fb7ece30f', '[{"change": "changed", "server_id": "30027bdec47e", "prompt_id": "300264f6cc16b1c0ffb4", "version": 2, "breaking": false, "label": "", "by": ""}]', '2026-12-26 21:44:47.499719+00', NULL, 1, true, '200 OK: You posted to /hooks/…');
INSERT INTO public.delivery (id, webhook_id, events, created_at, due_at, attempts, delivered, answer) VALUES ('msg_0675ad6832b1eaabdb0894d4', 'fb6fb7ece30f', '[{"change": "labelled", "server_id": "30027bdec47e", "prompt_id": "300264f6cc16b1c0ffb4", "version": 1, "breaking": false, "label": "stable", "by": "You"}]', '2026-12-26 21:44:47.657419+00', NULL, 1, true, '200 OK: You posted to /hooks/…');
INSERT INTO public.edit (server_id, path, branch, revision, author, message, commit, created_at) VALUES ('30027bdec47e', 'capital.md', 'promptshelf/capital-f6c481', '8f9dcbb03496c5615c94', 'You', 'Ask for the capital again', '0c80a4b22078ffbb1aaa7223b61a0ab15b676294', '2026-12-26 21:44:47.841964+00');
INSERT INTO public.editor_contact (person, client_name, first_at) VALUES ('http://127.0.0.1:37319#test', 'mcp', '2026-12-26 21:44:50.310263+00');
INSERT INTO public.editor_grant (id, client_id, client_name, request, secret_digest, spent_digests, renewed_at) VALUES ('04e2a42b1d589897', 'WyIzZDgxZjhiMiIsIkVkaXRvciIsIm5vbmUiLCJodHRwOi8vMTI3LjAuMC4xL2NhbGxiYWNrIl0.f_XiK_wv2AZYIhb8GwH37w79JEd8xVg-odIi9srAKTw', 'Editor', '{"scopes": null, "code_challenge": "CrlVwe1WSHWuTQYh3iczmx3aS-faRx6C92k9_hNxl4A", "redirect_uri": "http://127.0.0.1/callback", "redirect_uri_provided_explicitly": true, "resource": "/mcp"}', '4553b8f7732f560c641605d140333e0ab95c8dce277b9338c7625911afd29d91', '["a3d84b431ff2568fd45bca99e1d9c45f57a1f3226ff21aacbb134925bd3629e3"]', '2026-12-26 21:44:50.252918+00');
INSERT INTO public.example (id, prompt_id, name, arguments, created_at, expect) VALUES ('a1822922961239d1', '0b9e7e4831202caf57a0', 'Small fix', '{"diff": "- a\n+ b"}', '2026-12-26 21:44:46.087282+00', '[]');
INSERT INTO public.headcount (subject, server_id, week, people) VALUES ('0b9e7e4831202caf57a0', '0b9e54630fa4', '2026-12-21', 1);
INSERT INTO public.headcount (subject, server_id, week, people) VALUES ('server', '0b9e54630fa4', '2026-12-21', 1);
INSERT INTO public.headcount (subject, server_id, week, people) VALUES ('300264f6cc16b1c0ffb4', '30027bdec47e', '2026-12-21', 1);
INSERT INTO public.headcount (subject, server_id, week, people) VALUES ('catalog', '', '2026-12-21', 2);
INSERT INTO public.headcount (subject, server_id, week, people) VALUES ('open', '', '2026-12-21', 1);
INSERT INTO public.headcount (subject, server_id, week, people) VALUES ('server', '30027bdec47e', '2026-12-21', 1);
INSERT INTO public.icon (server_id, id, media_type, data) VALUES ('0b9e54630fa4', 'a87cba1d08bc5397e7f4', 'image/svg+xml', '\x3c73766720786d6c6e733d27687474703a2f2f7777772e77332e6f72672f323030302f737667272f3e');
INSERT INTO public.label (prompt_id, label, version) VALUES ('300264f6cc16b1c0ffb4', 'stable', 1);
INSERT INTO public.label_move (prompt_id, created_at, label, before, after, moved_by) VALUES ('300264f6cc16b1c0ffb4', '2026-12-26 21:44:47.653872+00', 'stable', NULL, 1, 'You');
INSERT INTO public.membership (slug, prompt_id, "position", note) VALUES ('on-call', '0b9e7e4831202caf57a0', 1, '');
INSERT INTO public.model_policy (id, role, daily_tokens, judge, barred_servers) VALUES ('policy', 'editor', 100000, '', '[]');
INSERT INTO public.model_usage (prompt_id, day, model, runs, priced_runs, input_tokens, output_tokens, nanodollars) VALUES ('300264f6cc16b1c0ffb4', '2026-12-26', 'openai:gpt-4o', 4, 4, 44, 28, 390000);
INSERT INTO public.oauth_record (key, sealed, expires_at) VALUES ('d2cc2a17cf3f/holder', 'gAAAAABrMDVODKknH0eCSB_4tID8wfuJYkRak1Q1m3P-cMM_chWi9ZVnGXge3l6gWRsc80GHxqgE2WQyQ91KWb2FTxwNADfgD1Yldjqtj5Ynq6mGblRNhFHMh3t3-7ERN1U_noi-BTJz8Vipc4NGOCK2qgvVYTyhDw==', NULL);
INSERT INTO public.oauth_record (key, sealed, expires_at) VALUES ('d2cc2a17cf3f/3b5790b644b9e719e98f5f7bc7831ae5/tokens/46ef22ea9eefaeebc1d258d2dd4d94d8bfb57ba8bc8d6d64174e13c123aead62', 'gAAAAABrMDVORRNhPdxjRejX7oLZke-IoEs0kdn_QzlePW52DRJIhtGYMebDJCP_7wsTig8D9xO_FR2YACcW_-76sCnsWWNBmhuk0J3rEX2ZFvFImIkcLb6VaDwzY8ibSN-BrZ6cg2B_UTzhBMz078sMRUdlO1ZUI0BKwAOg7ivClmEwNlZ4_QaUPEp_ulyBYuEj4cqZn6y0Ay92pVvKme-s022WrX30QgZhx_dnbn1kTa4OugNKjZ5n-7weFxljiSO8iPIFRzAMyc_bLZi3HEOTNJlolakAUTUM1VqgWkPwEu_mofgrLofT6cxLRPS-K8FMyuGRkROwjcoMoI8QHO6qTcgc896CP5Ojfx2iFzmd--oRz1MN3KBaXKo7Vj5wVrzG_fOSliihOySvN2kCkHEeRuBfkMCioOqGI4VoH_Oi7A3-U5jzwKmHf25MIvqIJAl3EN29NgawXOdL20VojTRB34F-ojIUW2D3rCpOCr7Px6b6ynAsjzZgZSUX4ne3bnsBKnMNOPuHcAnKMdO0-eFtusROcYe4uob4-ekx-pTuaPhnY1Us63ZvrhjFZMWY6m-fq1egkNXfLWdzgtgitckloAbovxlGXe8vALbgUqIgRxVYro9EHAGSJb8bCQz51yKFOcCVMjTIIf8j0zCBRjR6KVYC_kDualvot2Tp54UWvY7BiBDsCae2H4-9kaSV0o_h2EcE7jjAYXxnkgaH8sCLxJrW1BOgdzNHPlvidfCmRUFm7lT90kgFvPvPVwTLI6ZgEWtr-Jgzy8eZdgaHNGbIRRwixdnA1ixNHedcNqhj-sGwbKxUKyfiHyT527Pu43gyTAzVCVpIfXITQAbcjP792DHKI6sXfDEKmq6tU9WJAVozZhRcGGgZxl14UQsy7-Ab94boc8MSwiwRlwmAVYY5jym7MeWuCRLqnaZAuHTUkjZdXyCaAFWC9viOaU6drwzxdjLqwLqbRg9zRNJH3YmqJ9lAfcVmrYaOS1tnACFMd5Je74F8yc4TBXhSmjiO9oICeYb-bM8XqhtnP_Sbpjks9kiRU_LyahjVtrCif6Oje6chSdlpNKilCUqP1q68G97BVHUFPyv6yuEKg3kUbACHDtSoOszl_HuqX06z6gdr3ss_llXICGprLkbe-sxSg-6jTzdbq75Kt5XVKSW9ROQvTHPJxWWvvsNSjT8FtDHJcF-m3SAnvJprbg3SyJsaq4KCYYkfDPIQbtLYbXjFW_sudOCG93p3Bo_levYnjncpsiAoeqxyjvif-Dz_2FqIAlMMcczUd2Ec2ErkaoUecCUymdcnmyuhqc5eafR7QX173DaJm8f1IQCJww1I_6bVsaajEQG1EeuOhZzbPdE_i9u3Einh-sNMiscQMnqApPSJlBeTX6zH4EWBfEewsOnTHrqBm5_D2-5VQiMSKTNtm0lDhJ63wpZ_LOjAZDSDCPFfQw6SA5frLGANN1SiukGXCmNCn295rb0KNoZf7dBWikwa5fMoR9HDmgkS183YXehdZa7ppYYK4BpuiecaijOmg5iuTywg0Wn5vtjK_XVi3USEg5ozdcUzBEBqVe_6NbFRhlxY44qPvg4aCa4fcR7eS1xjc7HQtvm5RQL2dt4pa6b5V-Yx_syKE7lo-XWg8u5AubTXgyqwgWhsV5dggR3c0xY4jK3se5EphXvswMnxSyp4QClLZrp_Uwy18sKmI5huvtnzN1XbqYJrtJecW8BpsVCf9OLyZY5bjLxUr45AbZHpIGe1hMhq-o8Lc1oUxDJE-1UEmVOndOPiiPAFonUbqErzDuwjaENsbA6tJeKnzHwWGXfyqktlUs21mt36woM08IfcXgRYs1EtPOd02A9l4kebsUi1sLpzyOo-Ga-dqBBsXNlclPDtGMKdN3pXmYLJ0kUFnylGQ6LWcm27Zjh7XaZ_P5PYeRUVadgc5l4_kZ_6aWbbH-bkv8ZT9aQ0SEfS72bfr3Ta5XZkklbmoyPZzjMoZxtjSVwA2yj3Ylz1ns9m1dByHAJtPWbPH1iFJBZGp5a03NQCtX3hlnusP-Y52Au1aQRGZT7s6w8DsapVc9cLyho0_1F6qg==', NULL);
INSERT INTO public.oauth_record (key, sealed, expires_at) VALUES ('d2cc2a17cf3f/pending_authorization/41dc337d7296739a201e8af7447ea07caafeef4bcc62b75f75d737a6889e5078', 'gAAAAABrMDVO7nd2C3Fdh6Iu3lP9GL4mAOUXlxmRqKOjivwRycUgbUn1U182iZo8qv5X9bIiTYaJHrxYzcJDbRLga8_neaJxckqJM8ty-Yezlufw7r87lVvNL7lHYU6qdeeTGpGeSKI8ZQJeo1HftrIgrNgBVOVyzBx6KkmobZN1xxyLMzSw7q1FwHqettHQwUgxDH5eKDcyAprsROPtbuBk-hehekytGblh1_PULnfy2yqJb7XeW645INdKOQv8FKUx2rGrTLHJKZwYLV1q0-gXpaMrS6aOzZbniwnGCWwqy-MxxUEh0cGr6oIR_oHvvoSJzfWYHXJGlG9U8oWsApmf6VevgSw-oRVQpgB8QrnnYac6Ad_sMCt5mBHxAo12MAPtoeZwL-y9XiNmbBwW5Da1t6eg8iGozUvxnYqtQtJh-JxHAVTRZn_WUXuX6GHgwVKw6JoynsAGEaj4upu_FPyMz-bOvnmYBtjMIPDuJ0hv2NAluia5fHqnfnCLFmul-c7OtPpyppHwCbmYnLmr7Bka1QPm6vuJqTQsOqbba9fIzr2ZLiexl-GdfCjnPlTc0slj2tH6lwn7mAp4Lh-0_EtE4whF2vhYaTNGceCqRNMO0JYXsAlbR9Fmk4hjUilC1i0sAm31lZsBh1FnFrCaUxVbFTgHMW49fTXNRkoTGujTYXfj_I_4kVkyGFl_mS9vNnfOfcpG8TboL1Go44PsSdc-EN1oKXBnNXfcApXNTUVZ-nbpMRDdvaw=', '2026-12-26 22:44:46.566578+00');
INSERT INTO public.person (id, name, role, groups, role_values, are_groups_left_out, signed_in_at) VALUES ('http://127.0.0.1:37319#test', 'Test account', 'editor', '["eng"]', '["editor"]', false, '2026-12-26 21:44:50.059932+00');
INSERT INTO public.prompt (id, server_id, name, gateway_name, descriptor, digest, icon_id, dark_icon_id, tags, revision, version, removed, changed_at, broken_at, capture_wanted, capture_off, capture_arguments, capture_state, capture_error, origin, problem, captured_at, assigned_owner, deprecated, replaced_by) VALUES ('0b9ef22f04e4e9a396d3', '0b9e54630fa4', 'retired', 'team_retired', '{"name": "retired", "arguments": []}', '7da84f86f33d1ac939ca', NULL, NULL, '[]', 4, 2, true, '2026-12-26 21:44:45.907188+00', '2026-12-26 21:44:45.907188+00', false, false, 'null', 'captured', NULL, NULL, NULL, '2026-12-26 21:44:45.783225+00', NULL, false, NULL);
INSERT INTO public.prompt (id, server_id, name, gateway_name, descriptor, digest, icon_id, dark_icon_id, tags, revision, version, removed, changed_at, broken_at, capture_wanted, capture_off, capture_arguments, capture_state, capture_error, origin, problem, captured_at, assigned_owner, deprecated, replaced_by) VALUES ('0b9e7e4831202caf57a0', '0b9e54630fa4', 'review', 'team_review', '{"name": "review", "title": "Review code", "arguments": [{"name": "diff", "required": true}], "icons": [{"src": "data:image/svg+xml,%3Csvg%20xmlns%3D%27http%3A//www.w3.org/2000/svg%27/%3E"}]}', '9ca5bb6146d97e05b2f3', 'a87cba1d08bc5397e7f4', NULL, '["quality"]', 5, 2, false, '2026-12-26 21:44:45.89271+00', '2026-12-26 21:44:45.89271+00', false, false, 'null', 'captured', NULL, NULL, NULL, '2026-12-26 21:44:45.892628+00', NULL, false, NULL);
INSERT INTO public.prompt (id, server_id, name, gateway_name, descriptor, digest, icon_id, dark_icon_id, tags, revision, version, removed, changed_at, broken_at, capture_wanted, capture_off, capture_arguments, capture_state, capture_error, origin, problem, captured_at, assigned_owner, deprecated, replaced_by) VALUES ('492705a62e82dc37dd86', '492767c11451', 'former', 'spare_former', '{"name": "former", "arguments": []}', 'ccc439cb5766ff30a853', NULL, NULL, '[]', 2, 1, false, '2026-12-26 21:44:46.207428+00', NULL, false, false, 'null', 'captured', NULL, NULL, NULL, '2026-12-26 21:44:46.264357+00', NULL, false, NULL);
INSERT INTO public.prompt (id, server_id, name, gateway_name, descriptor, digest, icon_id, dark_icon_id, tags, revision, version, removed, changed_at, broken_at, capture_wanted, capture_off, capture_arguments, capture_state, capture_error, origin, problem, captured_at, assigned_owner, deprecated, replaced_by) VALUES ('d2cc86b2eb7d5097f9fe', 'd2cc2a17cf3f', 'payroll', 'hr_payroll', '{"description": "", "name": "payroll", "arguments": [{"name": "month", "required": true}]}', 'dfd6c02a78880b95eac5', NULL, NULL, '[]', 2, 1, false, '2026-12-26 21:44:46.619718+00', NULL, false, false, 'null', 'captured', NULL, NULL, NULL, '2026-12-26 21:44:46.670327+00', NULL, false, NULL);
INSERT INTO public.prompt (id, server_id, name, gateway_name, descriptor, digest, icon_id, dark_icon_id, tags, revision, version, removed, changed_at, broken_at, capture_wanted, capture_off, capture_arguments, capture_state, capture_error, origin, problem, captured_at, assigned_owner, deprecated, replaced_by) VALUES ('300264f6cc16b1c0ffb4', '30027bdec47e', 'capital', 'library_capital', '{"name": "capital", "title": "Capital", "description": "Names a capital.", "arguments": [{"name": "country", "required": true}]}', '158bcd7385ebb438a063', NULL, NULL, '[]', 4, 2, false, '2026-12-26 21:44:47.49258+00', NULL, false, false, 'null', 'captured', NULL, '{"path": "capital.md", "dialect": "promptshelf", "is_native": false, "revision": "736d17594547e0b9ebc2", "examples": [{"name": "Japan", "arguments": {"country": "Japan"}, "expect": [{"not_contains": "Kyoto"}]}, {"name": "France", "arguments": {"country": "France"}, "expect": [{"contains": "Paris"}]}], "content_digest": "4e8c943c7aaf278ea72c", "derived": ["title"]}', NULL, '2026-12-26 21:44:47.492411+00', NULL, false, NULL);
INSERT INTO public.prompt (id, server_id, name, gateway_name, descriptor, digest, icon_id, dark_icon_id, tags, revision, version, removed, changed_at, broken_at, capture_wanted, capture_off, capture_arguments, capture_state, capture_error, origin, problem, captured_at, assigned_owner, deprecated, replaced_by) VALUES ('3002e5f8abdbe357d4e5', '30027bdec47e', 'steps', 'library_steps', '{"name": "steps", "title": "Steps", "description": "Helps with steps.", "arguments": []}', '82144fbf0e007c837007', NULL, NULL, '[]', 5, 1, false, '2026-12-26 21:44:46+00', NULL, false, false, 'null', 'captured', NULL, '{"kind": "skill", "path": "steps/SKILL.md", "dialect": "skills", "revision": "fa975faf6e2bb67ac943", "content_digest": "b1b0570147bb9f62a146", "derived": ["title"], "skill": {"uri": "skill://library/steps%2FSKILL.md/SKILL.md", "files": [{"path": "SKILL.md", "size": 69, "digest": "sha256:fa975faf6e2bb67ac943820df6e7ccc991555113278a66bfa843ffbf14e0dc2e", "uri": "skill://library/steps%2FSKILL.md/SKILL.md"}, {"path": "list.txt", "size": 9, "digest": "sha256:91fbb43c114380652d3da1f0b01691f0fe4f72659738c1f22be07294e09b4bc8", "uri": "skill://library/steps%2FSKILL.md/list.txt"}], "front_matter": {"name": "steps", "description": "Helps with steps."}}}', NULL, '2026-12-26 21:44:46.947515+00', 'platform', true, '300264f6cc16b1c0ffb4');
INSERT INTO public.server (id, name, configured, setup, groups, capture_mode, status, error, failing_since, warnings, rejections, transport, protocol_version, version, icon_id, dark_icon_id, prompt_count, refreshed_at, recaptured_at, stamp, revision, restarts, lease_holder, lease_ends_at, library, capture_all, texts_checked_at) VALUES ('30027bdec47e', 'library', true, '{"transport": "git", "origin": "", "added": true, "command": null, "args": [], "env": [], "url": "https://127.0.0.1:35607/library", "headers": [], "folder": null, "editable": true, "place": "", "links": {"url": "https://127.0.0.1:35607/library", "forge": "github", "ref": "", "subdir": ""}, "runnable": true, "warnings": []}', '[]', 'all', 'ok', NULL, NULL, '[]', '[]', 'git', '2026-07-28', '718ac3a6bae297736053a63f849c9332a5d810f2', NULL, NULL, 2, '2026-12-26 21:44:50.259932+00', NULL, 12, 5, 1, '', '2026-12-26 21:44:50.923989+00', '{"layout": "A project", "found": [{"dialect": "Agent Skills", "kind": "skill", "count": 1}, {"dialect": "Promptshelf", "kind": "prompt", "count": 1}], "passed_over": []}', false, NULL);
INSERT INTO public.server (id, name, configured, setup, groups, capture_mode, status, error, failing_since, warnings, rejections, transport, protocol_version, version, icon_id, dark_icon_id, prompt_count, refreshed_at, recaptured_at, stamp, revision, restarts, lease_holder, lease_ends_at, library, capture_all, texts_checked_at) VALUES ('492767c11451', 'spare', false, '{"transport": "http", "origin": "", "added": true, "command": null, "args": [], "env": [], "url": "http://127.0.0.1:34019/mcp", "headers": [], "folder": null, "editable": false, "place": "", "links": null, "runnable": true, "warnings": []}', '[]', 'all', 'ok', NULL, NULL, '[]', '[]', 'http', '2025-11-25', '1.0', NULL, NULL, 1, '2026-12-26 21:44:46.217311+00', '2026-12-26 21:44:46.242576+00', 8, 2, 0, '', '2026-12-26 21:45:01.132565+00', NULL, false, '2026-12-26 21:44:46.242576+00');
INSERT INTO public.server (id, name, configured, setup, groups, capture_mode, status, error, failing_since, warnings, rejections, transport, protocol_version, version, icon_id, dark_icon_id, prompt_count, refreshed_at, recaptured_at, stamp, revision, restarts, lease_holder, lease_ends_at, library, capture_all, texts_checked_at) VALUES ('d2cc2a17cf3f', 'hr', true, '{"transport": "http", "origin": "", "added": true, "command": null, "args": [], "env": [], "url": "http://127.0.0.1:38111/mcp", "headers": [], "folder": null, "editable": false, "place": "", "links": null, "runnable": true, "warnings": []}', '[]', 'all', 'ok', NULL, NULL, '[]', '[]', 'http', '2026-07-28', '', NULL, NULL, 1, '2026-12-26 21:44:49.98845+00', '2026-12-26 21:44:46.649376+00', 12, 2, 1, '', '2026-12-26 21:44:50.923989+00', NULL, false, '2026-12-26 21:44:46.649376+00');
INSERT INTO public.server (id, name, configured, setup, groups, capture_mode, status, error, failing_since, warnings, rejections, transport, protocol_version, version, icon_id, dark_icon_id, prompt_count, refreshed_at, recaptured_at, stamp, revision, restarts, lease_holder, lease_ends_at, library, capture_all, texts_checked_at) VALUES ('0b9e54630fa4', 'team', true, '{"transport": "http", "origin": "", "added": true, "command": null, "args": [], "env": [], "url": "http://127.0.0.1:35761/mcp", "headers": ["X-Key"], "folder": null, "editable": false, "place": "", "links": null, "runnable": true, "warnings": []}', '["eng"]', 'all', 'ok', NULL, NULL, '[]', '[]', 'http', '2025-11-25', '1.0', NULL, NULL, 1, '2026-12-26 21:44:49.95355+00', '2026-12-26 21:44:45.942843+00', 19, 5, 2, '', '2026-12-26 21:44:50.923989+00', NULL, false, '2026-12-26 21:44:45.942843+00');
INSERT INTO public.server_removal (server_id, created_at, prompt_count) VALUES ('492767c11451', '2026-12-26 21:44:46.308617+00', 1);
INSERT INTO public.server_usage (server_id, event, count) VALUES ('0b9e54630fa4', 'copy', 1);
INSERT INTO public.server_usage (server_id, event, count) VALUES ('0b9e54630fa4', 'preview', 1);
INSERT INTO public.server_usage (server_id, event, count) VALUES ('30027bdec47e', 'invocation', 1);
INSERT INTO public.shared_value (name, value) VALUES ('catalog', '8b6e3d845c09d16e144b3e769feb3a83338bec02257bcc155973733d3afe4fe7');
INSERT INTO public.shared_value (name, value) VALUES ('input-state', '138d93b3ea7efe17dd33e3658a0522bfbc682ad9bc220238fcb0b89ec30f486a');
INSERT INTO public.shared_value (name, value) VALUES ('editors', 'fd520b615aeb84be2630f6f741ef271b2308aad1d2ba4aa57e2319f204a80007');
INSERT INTO public.shared_value (name, value) VALUES ('push', 'dfc828913f18eacd0f79d48360108db54fbd358e6c0f0526b335bc9b0dec18e7');
INSERT INTO public.shared_value (name, value) VALUES ('session', '220aad1462a6f3bc9159cb215113cfba0f4853d260cfab069631f54e018e0f35');
INSERT INTO public.star (person, prompt_id, seen_at) VALUES ('local', '0b9e7e4831202caf57a0', '2026-12-26 21:44:45.985701+00');
INSERT INTO public.stored_answer (prompt_id, version, model, arguments_digest, request_digest, answer, verdicts, created_at) VALUES ('300264f6cc16b1c0ffb4', 2, 'openai:gpt-4o', '053ab16422b117882108', '959ac4d6f07d57ac4f83', '{"text": "It is a country.", "finish_reason": "stop", "input_tokens": 11, "output_tokens": 7, "is_estimate": false, "cost": 9.75e-05, "latency_ms": 19, "warnings": []}', '{"answered": {"passed": true, "reason": ""}, "a0f66c7a78db63b97367": {"passed": false, "reason": "The answer does not contain \u201cParis\u201d."}}', '2026-12-26 21:44:48.611891+00');
INSERT INTO public.stored_answer (prompt_id, version, model, arguments_digest, request_digest, answer, verdicts, created_at) VALUES ('300264f6cc16b1c0ffb4', 1, 'openai:gpt-4o', '053ab16422b117882108', '9168c6423f6db853ab3c', '{"text": "Paris", "finish_reason": "stop", "input_tokens": 11, "output_tokens": 7, "is_estimate": false, "cost": 9.75e-05, "latency_ms": 25, "warnings": []}', '{"answered": {"passed": true, "reason": ""}, "a0f66c7a78db63b97367": {"passed": true, "reason": ""}}', '2026-12-26 21:44:48.633352+00');
INSERT INTO public.stored_answer (prompt_id, version, model, arguments_digest, request_digest, answer, verdicts, created_at) VALUES ('300264f6cc16b1c0ffb4', 1, 'openai:gpt-4o', '778ce29baea4975cefcb', '2cf71b3e45d69483afa6', '{"text": "Tokyo", "finish_reason": "stop", "input_tokens": 11, "output_tokens": 7, "is_estimate": false, "cost": 9.75e-05, "latency_ms": 24, "warnings": []}', '{"answered": {"passed": true, "reason": ""}, "1cf100d14b9a7ee23ffd": {"passed": true, "reason": ""}}', '2026-12-26 21:44:48.638675+00');
INSERT INTO public.stored_answer (prompt_id, version, model, arguments_digest, request_digest, answer, verdicts, created_at) VALUES ('300264f6cc16b1c0ffb4', 2, 'openai:gpt-4o', '778ce29baea4975cefcb', '819ec3d077bccd7e4699', '{"text": "It is a country.", "finish_reason": "stop", "input_tokens": 11, "output_tokens": 7, "is_estimate": false, "cost": 9.75e-05, "latency_ms": 23, "warnings": []}', '{"answered": {"passed": true, "reason": ""}, "1cf100d14b9a7ee23ffd": {"passed": true, "reason": ""}}', '2026-12-26 21:44:48.640946+00');
INSERT INTO public.token (id, digest, kind, name, person, role, groups, parent_id, created_at, expires_at) VALUES ('be1188657026', '04ee913043ef9b6e8fd38f4da34032864919abb4b05b2f02f093ba8416441c57', 'browser', 'Test account', 'http://127.0.0.1:37319#test', 'editor', '["eng"]', NULL, '2026-12-26 21:44:50.072136+00', '2026-12-27 09:44:50.071964+00');
INSERT INTO public.token (id, digest, kind, name, person, role, groups, parent_id, created_at, expires_at) VALUES ('c675de4a6b4d', '363aee997bfbe5f2413d3882cd5f6e75d476ee08f16157f10525153f0777085e', 'api', 'Test account / ci', 'http://127.0.0.1:37319#test', 'viewer', '["eng"]', NULL, '2026-12-26 21:44:50.155735+00', '2027-03-26 21:44:50.155546+00');
INSERT INTO public.token (id, digest, kind, name, person, role, groups, parent_id, created_at, expires_at) VALUES ('04e2a42b1d589897', '1d636bf5dc720074b1b405a67a3880c2daeaf49c0c6d6b8cea7fed0f18e87c38', 'editor', 'Test account', 'http://127.0.0.1:37319#test', 'viewer', '["eng"]', NULL, '2026-12-26 21:44:50.229075+00', '2027-03-26 21:44:50.228961+00');
INSERT INTO public.usage (prompt_id, day, version, event, client, server_id, count, microseconds) VALUES ('0b9e7e4831202caf57a0', '2026-12-26', 2, 'copy', 'zed', '0b9e54630fa4', 1, 0);
INSERT INTO public.usage (prompt_id, day, version, event, client, server_id, count, microseconds) VALUES ('0b9e7e4831202caf57a0', '2026-12-26', 2, 'preview', '', '0b9e54630fa4', 1, 4194);
INSERT INTO public.usage (prompt_id, day, version, event, client, server_id, count, microseconds) VALUES ('300264f6cc16b1c0ffb4', '2026-12-26', 2, 'invocation', 'mcp', '30027bdec47e', 1, 27);
INSERT INTO public.vector (model, digest, vector) VALUES ('cdac830411c9500aa455', '0aab5aae776405bcdc51824852e9e95e', '\x4a0ef927ffd349e6df0019c112d5eecaf403f401e2f5ea10312d0b16dedd0cc630d6f625fd0739e421ea43fa14100c26010a22bbc514f31be50efaf9dffbf72d57060516affd3af40510c89ad4243330f9f5bb1ae607fbd8f1df01013b1dae0de223e0631e0e0f0bf220f9e608e2aa23bdd3152225dc08e90a02d6dccee8fb00c8f61f76edf2f2f4c6193fb9f6d145171efdfd10fd30f0130d00faf84112472adb11080ff6dc1025faeac0211028fef53212f6eecffa110ad346e70f08f2e83be73c2520110904e7ff7f1b27fde8df0ebf14be02280c03ba01d3dfe50e15bb0024bbbb28e3d10c08e206d6d9fd3b211540e3c3d6c3ddb600e60f86f90725d307f044a73542ad0c23f1fc567c01e80215f2dc02efdcf6f555ee10e3d30b11da60d6e1c70425e23becba02e6493cfef5edf819e50bef5617caede2f5010b0cc700e6e7f003ee1e2edf1745cd32aef5d60beb5bf50df02dfbd60beb2e5e16211319f1bc07193edc09e8033219ed12110d1f3cd1da13111b0a00ee17f8ed0ffa46fc');
INSERT INTO public.vector (model, digest, vector) VALUES ('cdac830411c9500aa455', '504ab7ebebd04cfb14af167eeedae111', '\xbe37c408080f4307f13237f602d8b3fd01e6caf519e7ec23f32fe04d10b4252b232ff8190af0e72fa315041352d9b0e30ae903ecf4b919db08defce23117f0212914c4ddcfd6bff5303a2508f70209e7d6ed072904075316181c1b0eff13f11cc7da09630922e5ead0dc432927f3e80aedef0803361a410c2aeec3cdeedf3b00d3defe20f902e9e4bfd7140b1737defafc15c8ee01b613fd0a02d1f3271ecfd9eeecfb2a110c0dcd1efae6e21c2c0ef6fb21fd1e1709e3f615093234276afccef804d6de41e0b1fb142fe9cbe50efbc5deefd8ebcfe41fe6fc0adb0542d77f00ee11da09cbefe2086d2b0fb8f6dd45e3e3ee143f1e40020fe54a270c0cc522fce83be9c12eea02112b1439f7f80307000bfdf306e114b916fe00f62e1201fc04f9bf110223eff3f4dce218f9f2f90c240cfef31cfedbefdfe9daf0ec37e00500f6d444290be4ebfaeb09521cd9eb05ecf123ec36f5091ef4ed1d4c1fdf0d3a4e11dad5d03012182f29cfdbe2e00f2eb3cabb0b00ff19ece7e3f5002327172611');
INSERT INTO public.vector (model, digest, vector) VALUES ('cdac830411c9500aa455', '54c39db81b8bb75d4b16c60b70e700cb', '\x080fef07def906d1fc0004deccd7b4d212e547cd0ddfd5e24528ff2ee9f8dcfefb0226e3e11003e7cccfefe8db130a4ffe7f40f1f05a03fe16e6e109b8ffbc321aeaf8f2dad7fadee8f3120025fb45bfd237f7423e06123529fe2d14f7d1bcf41131275717100cfb0f160510eff6f7fc12ed0c29e61508102132d2ed9bfd37001e27430424fb26323e2cda10f6e600fe1b401d3c06aaf2264e19e8f7ec223f1617ecddfb1bf10fc30ae20fd9bf113122292906e40be7fc1f3bc91adb20fef51cb6f00d071b26df064501001c0eefba1706f72005372a0f4a0217d0dafe2c1700e517fefe08dcf9ccff2fe2f6d6040e0beec3ea31e6051c052622eb05c81edcb0ea10f3d7ca0c21135de61c63f6dce0da0ef8e7c4f528d542f4ca0d0707e0102fdcc92ecd331903280cf1fb2a1105d807eee2e410e4f912e702e4f1e6aff5e4000fdc30f33cc21efc19f61cecf5ca1df8dafaa6c0d020000ef4dafe4c1d21fc3f0cb0f52102e10bde1215ffee01e9b4dcf7ac0cd93c16eed803f1d6fc14fd27ea');
INSERT INTO public.vector (model, digest, vector) VALUES ('cdac830411c9500aa455', 'c7e49120c8d88e8211ca6eae50dc3663', '\xe52a1500e90bca14c2f70af712051418ad33d7e4febf1df80e30090e45cf3b2404f10d0c1f16f1f60cc8fe152011090423f5c4d7c81303161df922d323ebb42503edfbb11e2ee0e605e905e514e1060dcc20f726101b0f0cf40112f4e0e2f610ebad2968f9191eeec9de2255251fbec447491732f2f5fceb3c131907bef8f80024351f2efe16f5f00d5201e5e2fff9abe93dc1ee29df27123bf911f0f4ff040cad0324fe0bcb19dbcee41ae920230300181cfd1d21c7f1f8fcd1ec122525d833e5e9aaf2340eccff4bff08fbcdc701b4c8e8d7fa640cec03e7e2c302061d0200f70a22fc030117c86a17ea1ef8f3110c270d1b08c426d612d7f3611908180ecdd9fed7132814f3cd2ce2fc18f823292381fd0ef1e9111735fbe6dee6ef43310801e4e718ecf0da2e24e73682cfe607c7f7c5f8ccec15f50211f1d93440131300ddee11ee1b2c03760ad9132c395327e70939c2d0c8cd16082afc2935102719f5ef22e211251728e3f02500f8c0e2d9e4c4eb13030c1f2cf407e4f34742283eec');
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note, template, quiet, content_digest, source, author, message, commit, files) VALUES ('0b9e7e4831202caf57a0', 1, '0b9e54630fa4', '2026-12-26 21:44:45.694213+00', 'added', false, 'prompt added', '{"name": "review", "title": "Review code", "arguments": [{"name": "code", "required": true}], "icons": [{"src": "data:image/svg+xml,%3Csvg%20xmlns%3D%27http%3A//www.w3.org/2000/svg%27/%3E"}]}', 'Check {{code}}', '1.0', '', NULL, false, '3edb47b8cef0c094c53b', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note, template, quiet, content_digest, source, author, message, commit, files) VALUES ('0b9ef22f04e4e9a396d3', 1, '0b9e54630fa4', '2026-12-26 21:44:45.694213+00', 'added', false, 'prompt added', '{"name": "retired", "arguments": []}', NULL, '1.0', '', NULL, false, '90872555be809ad73f66', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note, template, quiet, content_digest, source, author, message, commit, files) VALUES ('0b9ef22f04e4e9a396d3', 2, '0b9e54630fa4', '2026-12-26 21:44:45.907188+00', 'removed', true, 'prompt removed', '{"name": "retired", "arguments": []}', 'retired', '1.0', '', '{"arguments": [], "messages": [{"role": "user", "parts": ["retired"]}]}', false, '90872555be809ad73f66', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note, template, quiet, content_digest, source, author, message, commit, files) VALUES ('0b9e7e4831202caf57a0', 2, '0b9e54630fa4', '2026-12-26 21:44:45.89271+00', 'changed', true, 'argument `code` renamed to `diff`; text changed', '{"name": "review", "title": "Review code", "arguments": [{"name": "diff", "required": true}], "icons": [{"src": "data:image/svg+xml,%3Csvg%20xmlns%3D%27http%3A//www.w3.org/2000/svg%27/%3E"}]}', 'Read {{diff}} ﷐0000 é', '1.0', 'Takes a diff now.', NULL, false, '54249e9fe9896aaa7336', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note, template, quiet, content_digest, source, author, message, commit, files) VALUES ('492705a62e82dc37dd86', 1, '492767c11451', '2026-12-26 21:44:46.207428+00', 'added', false, 'prompt added', '{"name": "former", "arguments": []}', 'former', '1.0', '', '{"arguments": [], "messages": [{"role": "user", "parts": ["former"]}]}', false, '9dbb6a0ca4f04a4afeab', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note, template, quiet, content_digest, source, author, message, commit, files) VALUES ('d2cc86b2eb7d5097f9fe', 1, 'd2cc2a17cf3f', '2026-12-26 21:44:46.619718+00', 'added', false, 'prompt added', '{"description": "", "name": "payroll", "arguments": [{"name": "month", "required": true}]}', 'Check the payroll for {{month}}.', '', '', NULL, false, 'd7d9a26b1783c4183798', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note, template, quiet, content_digest, source, author, message, commit, files) VALUES ('300264f6cc16b1c0ffb4', 1, '30027bdec47e', '2026-12-26 21:44:46+00', 'added', false, 'prompt added', '{"name": "capital", "title": "Capital", "description": "Names a capital.", "arguments": [{"name": "country", "required": true}]}', 'What is the capital of {{country}}?', 'f8962a69d98909b25e645fff589c48edcc2f4693', '', '{"arguments": [{"name": "country", "required": true}], "messages": [{"role": "user", "parts": ["What is the capital of ", {"names": ["country"]}, "?"]}]}', true, 'b99fc6f20d4462d67079', '---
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
', 'Test', 'Add a prompt and a skill', 'f8962a69d98909b25e645fff589c48edcc2f4693', NULL);
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note, template, quiet, content_digest, source, author, message, commit, files) VALUES ('3002e5f8abdbe357d4e5', 1, '30027bdec47e', '2026-12-26 21:44:46+00', 'added', false, 'prompt added', '{"name": "steps", "title": "Steps", "description": "Helps with steps.", "arguments": []}', 'Follow the steps.', 'f8962a69d98909b25e645fff589c48edcc2f4693', '', '{"arguments": [], "messages": [{"role": "user", "parts": ["Follow the steps."]}]}', true, '57d85e2d7cd46ea1e529', '---
name: steps
description: Helps with steps.
---
Follow the steps.
', 'Test', 'Add a prompt and a skill', 'f8962a69d98909b25e645fff589c48edcc2f4693', '{"list.txt": "sha256:91fbb43c114380652d3da1f0b01691f0fe4f72659738c1f22be07294e09b4bc8"}');
INSERT INTO public.version (prompt_id, number, server_id, created_at, change, breaking, summary, descriptor, text, server_version, note, template, quiet, content_digest, source, author, message, commit, files) VALUES ('300264f6cc16b1c0ffb4', 2, '30027bdec47e', '2026-12-26 21:44:47.49258+00', 'changed', false, 'text changed', '{"name": "capital", "title": "Capital", "description": "Names a capital.", "arguments": [{"name": "country", "required": true}]}', 'Tell me something about {{country}}.', '718ac3a6bae297736053a63f849c9332a5d810f2', '', '{"arguments": [{"name": "country", "required": true}], "messages": [{"role": "user", "parts": ["Tell me something about ", {"names": ["country"]}, "."]}]}', false, '7f61bc700bbd664b4c57', '---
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
', 'Test', 'Ask less', '718ac3a6bae297736053a63f849c9332a5d810f2', NULL);
INSERT INTO public.webhook (id, format, sealed, site, server, collection, breaking_only, base_url, created_at, failures, paused_until, lease_ends_at) VALUES ('fb6fb7ece30f', 'json', 'gAAAAABrMDVO5Ty-JKwP-VnrkiTTbec7yDB3aAniRKlTme1DTMrjMqBt2dcHnuEkk1YCSJfu3qppxQ6EG-mKYH9wwl2WPA68kBWL2y2VOQmpaftlvISUnkPrlJhcpo6xK1CR-Js0jdXhwG60bdnM-r6wd3YHZMEtbRgECfdZ1lXi2vIt4osZ9bXKoGwvPqmHkrQBAvaArn_UFJjPg67pEhiNkY20rMcWpF2wFMy9J8t5qO7YHZ58PgI=', '127.0.0.1', NULL, NULL, false, 'http://127.0.0.1:39517', '2026-12-26 21:44:46.702469+00', 0, '2026-12-26 21:44:46.702488+00', '2026-12-26 21:44:47.70495+00');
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
