-- The service's records in format 1, for SQLite and PostgreSQL alike. It never changes.
CREATE TABLE service_crawls (
    sequence BIGINT PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    client TEXT, -- null if it has several
    ended BIGINT,
    deliver_at BIGINT, -- when its webhook is next tried
    job TEXT NOT NULL -- JSON
);
INSERT INTO "service_crawls" VALUES(1,'34821a32-7614-4412-915f-ba76b41d6412','googlebot',1798241860588,NULL,'{"sequence":1,"crawl":{"id":"34821a32-7614-4412-915f-ba76b41d6412","state":"finished","reason":null,"clients":["googlebot"],"targets":["http://127.0.0.1:34947/"],"target_count":1,"created_at":"2026-12-25T23:37:40.397706846Z","started_at":"2026-12-25T23:37:40.412034666Z","ended_at":"2026-12-25T23:37:40.588353412Z","progress":{"visited":1,"queued":0,"fetched":1,"unchanged":0,"failed":0,"retried":0,"cut":0,"rendered":0,"unrendered":0,"bytes":21},"webhook":{"url":"http://127.0.0.1:34947/hook","state":"delivered","attempts":1,"next_attempt_at":null,"error":null}},"request":{"targets":[],"clients":[],"max_pages":null,"max_depth":null,"include":[],"exclude":[],"render":null,"audit":false,"links_only":false,"sitemaps":null,"trap_guards":null,"refresh":false,"watch_seconds":null,"give_up_after_seconds":null,"webhook":null},"events":[{"sequence":1,"at":"2026-12-25T23:37:40.397713995Z","state":"queued","reason":null},{"sequence":2,"at":"2026-12-25T23:37:40.412034666Z","state":"running","reason":null},{"sequence":3,"at":"2026-12-25T23:37:40.588353412Z","state":"finished","reason":null}],"secret":null}');
INSERT INTO "service_crawls" VALUES(2,'bc807944-5873-4166-be2a-b9a2e2dff9a3','googlebot',NULL,NULL,'{"sequence":2,"crawl":{"id":"bc807944-5873-4166-be2a-b9a2e2dff9a3","state":"paused","reason":null,"clients":["googlebot"],"targets":["http://127.0.0.1:34947/slow","http://127.0.0.1:34947/slow?2"],"target_count":2,"created_at":"2026-12-25T23:37:43.416393243Z","started_at":"2026-12-25T23:37:43.432159012Z","ended_at":null,"progress":{"visited":1,"queued":1,"fetched":1,"unchanged":0,"failed":0,"retried":0,"cut":0,"rendered":0,"unrendered":0,"bytes":21},"webhook":{"url":"http://127.0.0.1:34947/hook","state":"pending","attempts":0,"next_attempt_at":null,"error":null}},"request":{"targets":[],"clients":[],"max_pages":5,"max_depth":0,"include":[],"exclude":["*.pdf$"],"render":"never","audit":false,"links_only":false,"sitemaps":null,"trap_guards":null,"refresh":false,"watch_seconds":null,"give_up_after_seconds":null,"webhook":null},"events":[{"sequence":1,"at":"2026-12-25T23:37:43.41639918Z","state":"queued","reason":null},{"sequence":2,"at":"2026-12-25T23:37:43.432159012Z","state":"running","reason":null},{"sequence":3,"at":"2026-12-25T23:37:44.442792908Z","state":"paused","reason":null}],"secret":"fixture"}');
CREATE TABLE service_hosts (
    client TEXT NOT NULL,
    host TEXT NOT NULL,
    PRIMARY KEY (client, host)
);
INSERT INTO "service_hosts" VALUES('googlebot','127.0.0.1');
CREATE TABLE service_keys (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE, -- SHA-256, in hex
    client TEXT, -- null for an admin key
    label TEXT,
    created BIGINT NOT NULL,
    revoked BIGINT
);
INSERT INTO "service_keys" VALUES('2f81cad28f13','20b93b2e6f97b1cdf747db2d5a27ad47b9d39c19c363ccb9634a4c084b5bf463','googlebot','Fixture',1798241859058,NULL);
INSERT INTO "service_keys" VALUES('ebe979450509','7db2d1f007b71abd9b3cb20b93b42e122051e82aff94106c371a54b423b72f0d',NULL,NULL,1798241859634,1798241859725);
CREATE TABLE service_lead (node TEXT NOT NULL, expires BIGINT NOT NULL);
INSERT INTO "service_lead" VALUES('5d0c3f4e-8a1b-4c7d-9e2f-6b3a7c1d8e90',0);
CREATE TABLE service_orders (
    crawl TEXT NOT NULL,
    action TEXT NOT NULL,
    PRIMARY KEY (crawl, action)
);
CREATE TABLE service_targets (
    crawl BIGINT NOT NULL,
    part BIGINT NOT NULL,
    urls TEXT NOT NULL,
    PRIMARY KEY (crawl, part)
);
INSERT INTO "service_targets" VALUES(1,0,'http://127.0.0.1:34947/');
INSERT INTO "service_targets" VALUES(2,0,'http://127.0.0.1:34947/slow
http://127.0.0.1:34947/slow?2');
CREATE TABLE service_usage (
    day TEXT NOT NULL,
    client TEXT NOT NULL,
    fetches BIGINT NOT NULL,
    crawled BIGINT NOT NULL,
    renders BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    PRIMARY KEY (day, client)
);
INSERT INTO "service_usage" VALUES('2026-12-25','googlebot',1,2,0,63);
CREATE INDEX service_crawls_by_client ON service_crawls (client, sequence);
CREATE INDEX service_crawls_by_end ON service_crawls (ended);
CREATE INDEX service_crawls_to_deliver ON service_crawls (deliver_at) WHERE deliver_at IS NOT NULL;
