#!/usr/bin/env bash
# Runs Neo4j Community on this machine alone, until Ctrl-C. Needs Java 17 and Maven.
#   NEO4J_PASSWORD=... run_scripts/neo4j.sh [FOLDER [PORT]]
#   FOLDER  where the database is kept (default: data/neo4j in the checkout)
#   PORT    for bolt://127.0.0.1:PORT (default: 7687)
# The user is neo4j. The password, of 8 characters or more, is set when the folder is new.
set -euo pipefail
source "$(dirname -- "${BASH_SOURCE[0]}")/setup.sh"

if [[ "${1:-}" == -* || $# -gt 2 ]]; then
    sed -n '2,6s/^# //p' "$0"
    [[ "$1" == --help || "$1" == -h ]]
    exit
fi
FOLDER="$(absolute "${1:-$ROOT/data/neo4j}")"
PORT="${2:-7687}"
SETTINGS="$FOLDER/conf/neo4j.conf"
MARK="# Written by run_scripts/neo4j.sh at each start."

check_arguments() {
    local password="${NEO4J_PASSWORD:-}"
    [[ "$PORT" =~ ^[1-9][0-9]{0,4}$ ]] && ((PORT < 65536)) || fail "$PORT is not a port"
    if [[ -e "$FOLDER" && -n "$(ls -A "$FOLDER")" ]] && ! grep -qsxF "$MARK" "$SETTINGS"; then
        fail "$FOLDER holds something that this script did not make: name a new folder"
    fi
    [[ -f "$FOLDER/data/dbms/auth.ini" ]] || ((${#password} >= 8)) ||
        fail "set NEO4J_PASSWORD to a password of 8 characters or more"
    command -v java >/dev/null && command -v mvn >/dev/null || fail "Java and Maven are needed"
}

write_settings() {
    mkdir -p "$FOLDER/conf"
    cat >"$SETTINGS" <<SETTINGS
$MARK
server.default_listen_address=127.0.0.1
server.bolt.enabled=true
server.bolt.listen_address=127.0.0.1:$PORT
server.bolt.advertised_address=127.0.0.1:$PORT
server.http.enabled=false
server.https.enabled=false
dbms.usage_report.enabled=false
server.bolt.telemetry.enabled=false
client.allow_telemetry=false
server.memory.pagecache.size=1g
db.tx_log.preallocate=false
SETTINGS
}

fetch_server() {
    say "Fetching Neo4j with Maven, unless it is here already."
    mvn --quiet --batch-mode --file "$ROOT/run_scripts/neo4j.pom.xml" dependency:build-classpath \
        -Dmdep.outputFile="$FOLDER/classpath" >&2 || fail "Maven could not fetch Neo4j"
    CLASSPATH="$(<"$FOLDER/classpath")"
    export CLASSPATH
}

# Java reads the arguments from a file, which keeps the password out of the list of processes.
set_first_password() {
    local quoted="${NEO4J_PASSWORD//\\/\\\\}"
    NEO4J_HOME="$FOLDER" NEO4J_CONF="$FOLDER/conf" java -XX:TieredStopAtLevel=1 @<(
        printf 'org.neo4j.cli.AdminTool dbms set-initial-password -- "%s"\n' "${quoted//\"/\\\"}"
    ) >&2
}

check_arguments
write_settings
fetch_server
[[ -f "$FOLDER/data/dbms/auth.ini" ]] || set_first_password
say "Starting Neo4j at bolt://127.0.0.1:$PORT"
exec java -Xmx2g -Dfile.encoding=UTF-8 \
    --add-opens=java.base/{java.nio,java.io,sun.nio.ch}=ALL-UNNAMED \
    org.neo4j.server.CommunityEntryPoint --home-dir="$FOLDER" --config-dir="$FOLDER/conf" \
    --console-mode >&2
