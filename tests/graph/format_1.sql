-- A store as format 1 wrote it. Every later release must open it, so it is never regenerated.
PRAGMA application_id = 1347109703;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE edges (
        subject INTEGER, predicate INTEGER, object, PRIMARY KEY (subject, predicate, object)
    ) WITHOUT ROWID;
INSERT INTO "edges" VALUES(1327879254430657075,518026331773186543,-282279916680273586);
INSERT INTO "edges" VALUES(5728104547398168804,-8240646685940856511,'40元');
CREATE TABLE labels (
        node INTEGER, label TEXT, rank INTEGER, degree INTEGER, key TEXT, reversed_key TEXT,
        PRIMARY KEY (node, label)
    ) WITHOUT ROWID;
INSERT INTO "labels" VALUES(-8240646685940856511,'门票',0,NULL,NULL,NULL);
INSERT INTO "labels" VALUES(-282279916680273586,'老磨坊',0,NULL,NULL,NULL);
INSERT INTO "labels" VALUES(518026331773186543,'near',0,NULL,NULL,NULL);
INSERT INTO "labels" VALUES(1327879254430657075,'Café Noir',0,1,'cafénoir','riońefac');
INSERT INTO "labels" VALUES(5728104547398168804,'老磨坊',0,1,'老磨坊','坊磨老');
CREATE TABLE nodes (id INTEGER PRIMARY KEY, name TEXT NOT NULL, degree INTEGER NOT NULL);
INSERT INTO "nodes" VALUES(-8240646685940856511,'门票',0);
INSERT INTO "nodes" VALUES(-282279916680273586,'老磨坊',0);
INSERT INTO "nodes" VALUES(518026331773186543,'near',0);
INSERT INTO "nodes" VALUES(1327879254430657075,'Café Noir',1);
INSERT INTO "nodes" VALUES(5728104547398168804,'老磨坊',1);
CREATE TABLE state (fingerprint TEXT NOT NULL);
INSERT INTO "state" VALUES('412344ec11b1c1afaf5118c5b3ffbbca0e0a1aec6a907899b2c26c6a3ec6e5f2');
CREATE INDEX by_key ON labels (key, degree DESC, node) WHERE key IS NOT NULL;
CREATE INDEX by_reversed_key ON labels (reversed_key)
    WHERE reversed_key IS NOT NULL;
CREATE INDEX by_name ON nodes (name);
COMMIT;
