BEGIN TRANSACTION;
CREATE TABLE owed (playbook TEXT, host INT, since INT, play INT, handler INT, handler_name TEXT, flush INT, host_name TEXT, run INT, registered TEXT, PRIMARY KEY (playbook, host, since)) WITHOUT ROWID;
INSERT INTO "owed" VALUES('/tmp/site/site.yml',8115073789330125111,1798873670560526,1207017869213512238,2521448019,'restart',65536,'h1',1,'');
CREATE TABLE runs (id INTEGER PRIMARY KEY, command INT, playbooks TEXT, started INT, ended INT, status INT, changed INT, size INT);
INSERT INTO "runs" VALUES(1,5849455204343852134,'/tmp/site/site.yml',1798873670,1798873670,2,4,3318);
COMMIT;
PRAGMA user_version = 1;
