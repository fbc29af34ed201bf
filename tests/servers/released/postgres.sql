CREATE TABLE public.coreflake_namespaces (
    name text NOT NULL,
    format integer NOT NULL,
    layout text NOT NULL,
    first_node bigint NOT NULL,
    last_node bigint NOT NULL
);
COMMENT ON TABLE public.coreflake_namespaces IS 'coreflake: the layout and the nodes of each set of IDs. Dropping or emptying it can repeat IDs.';
CREATE TABLE public.coreflake_nodes (
    namespace text NOT NULL,
    node bigint NOT NULL,
    format integer NOT NULL,
    mark_ms bigint NOT NULL,
    holder text NOT NULL,
    token text,
    live_until timestamp with time zone NOT NULL
);
COMMENT ON TABLE public.coreflake_nodes IS 'coreflake: the time up to which each node is used. Dropping or emptying it can repeat IDs.';
INSERT INTO public.coreflake_namespaces VALUES ('orders', 1, 'time=41,datacenter=5,worker=5,seq=12,epoch=1288834974657,tick=1', 7, 900);
INSERT INTO public.coreflake_nodes VALUES ('orders', 7, 1, 1704067260000, 'it''s \ "wéb"', '71fa288f517479901849a3f7b7c8f52e', '2026-12-29 11:28:32.084354+00');
INSERT INTO public.coreflake_nodes VALUES ('orders', 8, 1, 1704067200000, 'it''s \ "wéb"', NULL, '2026-12-29 11:28:32.105805+00');
INSERT INTO public.coreflake_nodes VALUES ('orders', -1, 1, 1704067230000, 'fence', NULL, '2026-12-29 11:27:32.133964+00');
ALTER TABLE ONLY public.coreflake_namespaces
    ADD CONSTRAINT coreflake_namespaces_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.coreflake_nodes
    ADD CONSTRAINT coreflake_nodes_pkey PRIMARY KEY (namespace, node);
