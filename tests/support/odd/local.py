"""Recipes for the modules that change nothing outside the folder in which they run."""

from typing import Iterable

from support.fake_api import FakeApi, Reply, make_certificate
from support.odd import cloud
from support.odd.text import Recipe, Use, try_recipes
from support.odd.traces import Site
from support.odd.uses import (A_FILE, A_FOLDER, A_PEM, ATTRIBUTES, CODE, COMMAND, CONTENT, PATTERN, SELECTS, SSH_KEY,
                              UNUSED, VALIDATED, in_url)
from support.project import Project

SOURCE = "echo text >$own.in"
PARTS = "mkdir $own.d; echo 1 >$own.d/1; echo 2 >$own.d/2"
GUARDS = {"creates": Use(setup=': >"$odd"'), "removes": A_FILE}

FILES = [
    Recipe("assemble", {"src": "<own>.d", "dest": "<own>"}, VALIDATED | {
        "src": Use(setup='mv $own.d "$odd"'), "regexp": PATTERN,
        "delimiter": Use(lines=True, tidy=lambda text: text.replace("\\n", "\n").replace("\\\\", "\\"))}, setup=PARTS),
    Recipe("blockinfile", {"path": "<own>", "block": "text", "create": True}, VALIDATED | {
        "block": CONTENT, "marker": Use("# {mark} <odd>"), "insertafter insertbefore": PATTERN}),
    Recipe("copy", {"content": "text", "dest": "<own>"}, VALIDATED | {
        "src": Use(beside={"content": None}, setup=A_FILE.setup), "content": CONTENT,
        "directory_mode": Use(beside={"dest": "<own>/a/", "content": None, "src": "<own>.in"})}, setup=SOURCE),
    Recipe("copy", {"src": "<own>.in", "dest": "<own>", "remote_src": True, "validate": "grep -q text %s"},
           {"src": A_FILE}, setup=SOURCE, only="src dest"),
    Recipe("fetch", {"src": "<own>.in", "dest": "<own>.out/", "flat": True}, {"src": A_FILE}, setup=SOURCE),
    Recipe("file", {"path": "<own>", "state": "directory", "mode": "0750", "recurse": True}, ATTRIBUTES | {
        "src": Use(beside={"state": "link", "force": True, "follow": False, "mode": None, "recurse": None}),
        "modification_time_format access_time_format": PATTERN}),
    Recipe("file", {"path": "<own>", "src": "<own>.in", "state": "hard"}, {"src": A_FILE}, setup=SOURCE,
           only="path src"),
    Recipe("file", {"path": "<own>.d", "state": "absent"}, {"path": A_FOLDER}, setup=PARTS, only="path",
           worked=lambda result: result["changed"]),
    Recipe("find", {"paths": "<own>.d"}, {"paths": Use(setup='mv $own.d "$odd"'), "patterns excludes contains": PATTERN,
                                          "encoding": UNUSED},
           setup=PARTS, worked=lambda result: result["matched"] == 2),
    Recipe("ini_file", {"path": "<own>", "section": "s", "option": "o", "value": "v"}, ATTRIBUTES | {
        "value": CONTENT, "values": Use(beside={"value": None}, lines=True),
        "section_has_values.option": Use([{"option": "<odd>", "value": "v"}]),
        "section_has_values.value": Use([{"option": "k", "value": "<odd>"}]),
        "section_has_values.values": Use([{"option": "k", "values": ["<odd>"]}])}, tidy=str.strip),
    Recipe("known_hosts", {"path": "<own>", "name": "a.test", "key": f"a.test {SSH_KEY}"},
           {"name": Use(beside={"key": f"<odd> {SSH_KEY}"}, without="*?!,#|\r\n"),
            "key": Use(f"a.test {SSH_KEY} <odd>")}, tidy=str.strip),
    Recipe("lineinfile", {"path": "<own>", "line": "text", "create": True}, VALIDATED | {
        "regexp insertafter insertbefore": PATTERN, "search_string": SELECTS,
        "line": Use(exempt="a line may be several, which Ansible too adds each time; the next recipe has it")}),
    Recipe("lineinfile", {"path": "<own>", "line": "text", "create": True}, {"line": CONTENT}, only="line",
           repeats=True),
    Recipe("replace", {"path": "<own>.in", "regexp": "^text$", "replace": "new"},
           VALIDATED | {"path": A_FILE, "regexp replace after before": PATTERN}, setup=SOURCE,
           worked=lambda result: result["changed"]),
    Recipe("slurp", {"src": "<own>.in"}, {"src": A_FILE}, setup=SOURCE),
    Recipe("stat", {"path": "<own>.in"}, {"path": A_FILE}, setup=SOURCE, worked=lambda result: result["stat"]["isreg"]),
    Recipe("synchronize", {"src": "<own>.d/", "dest": "<own>"}, {
        "src": Use(setup='mv $own.d "$odd"', without=":"), "dest": Use(without=":"), "rsync_opts rsync_path": COMMAND,
        "private_key": UNUSED}, setup=PARTS),
    Recipe("tempfile", {"path": "."}, {"path": A_FOLDER}, repeats=True),
    Recipe("template", {"src": "<own>.in", "dest": "<own>"}, VALIDATED | {
        "src": A_FILE, "directory_mode": UNUSED,
        "block_start_string block_end_string variable_start_string variable_end_string comment_start_string "
        "comment_end_string": CODE}, setup=SOURCE),
    Recipe("unarchive", {"src": "<own>.tar", "dest": "<own>.d", "remote_src": True}, ATTRIBUTES | {
        "src": Use(setup='mv $own.tar "$odd"'), "dest": A_FOLDER, "creates": GUARDS["creates"],
        "include exclude": Use(leaves_trace=False), "extra_opts": COMMAND},
        setup=f"{SOURCE}; mkdir $own.d; tar -cf $own.tar $own.in"),
    Recipe("htpasswd", {"path": "<own>", "name": "ann", "password": "word", "hash_scheme": "plaintext"}, ATTRIBUTES),
]

SHELL = GUARDS | {"cmd": COMMAND, "chdir": A_FOLDER, "stdin": CONTENT,
                  "executable": Use("./<odd>", setup='ln -s /bin/sh "$odd"')}
COMMANDS = [
    Recipe("command", {"cmd": "tee <own>"}, SHELL | {"argv": Use(["echo", "--", "<odd>"], {"cmd": None})},
           repeats=True),
    Recipe("shell", {"cmd": "tee <own>"}, SHELL | {"argv": COMMAND}, repeats=True),
    Recipe("raw", {"cmd": "true"}, {"cmd executable": COMMAND}, repeats=True),
    Recipe("script", {"cmd": "<own>.sh"},
           GUARDS | {"cmd executable": COMMAND, "chdir": Use("<here>/<odd>", setup=A_FOLDER.setup)},
           setup="echo '#!/bin/sh' >$own.sh", repeats=True),
    Recipe("async_status", {"jid": "none", "mode": "cleanup"}, fails=True),
    Recipe("ping", {}, reports=True),
    Recipe("getent", {"database": "passwd", "fail_key": False}, {"split": SELECTS}),
    Recipe("setup", {"gather_subset": ["!all", "!min", "local"]}, {
        "filter": PATTERN, "fact_path": Use(setup='mkdir "$odd"; echo 1 >"$odd/own.fact"')}),
]

CONTROL = [
    Recipe("add_host", {"name": "<own>"}, reports=True, tidy=str.strip),
    Recipe("assert", {"that": True}, {"that": CODE, "fail_msg": Use(beside={"that": False})}, reports=True),
    Recipe("debug", {}, {"var": CODE}, reports=True),
    Recipe("fail", {}, fails=True),
    Recipe("group_by", {"key": "<own>"}, reports=True, tidy=lambda text: text.replace(" ", "-")),
    Recipe("include_vars", {"file": "<own>.d/a.yml"}, {
        "file": Use(setup='echo "a: 1" >"$odd"'), "dir": Use(beside={"file": None}, setup='mv $own.d "$odd"'),
        "files_matching ignore_files": PATTERN, "extensions": Use(beside={"file": None, "dir": "<own>.d"})},
        setup="mkdir $own.d; echo 'a: 1' >$own.d/a.yml", reports=True),
    Recipe("pause", {}, {"prompt": UNUSED}),
    Recipe("set_stats", {"data": {"a": 1}}, reports=True),
    Recipe("validate_argument_spec", {"argument_spec": {}}, {"validate_args_context": UNUSED}),
]

# <web> is the URL of a server that answers anything.
HTTP = {"url": in_url("<web>/<odd>"), "client_cert": A_PEM,
        "client_key": Use(beside={"client_cert": "pem"}, setup=A_PEM.setup),
        "ciphers unredirected_headers": UNUSED,
        "url_username": Use(beside={"force_basic_auth": True}),
        "url_password": Use(beside={"force_basic_auth": True, "url_username": "ann"})}
WEB = [
    Recipe("get_url", {"url": "<web>/", "dest": "<own>"}, ATTRIBUTES | HTTP | {"tmp_dest": A_FOLDER}, tidy=str.strip),
    Recipe("uri", {"url": "<web>/", "method": "POST"}, ATTRIBUTES | HTTP | GUARDS | {
        "src": A_FILE, "ca_path": A_PEM, "dest": SELECTS,
        "mode owner group attributes": Use(beside={"dest": "<own>"})}, tidy=str.strip, repeats=True),
    *(Recipe("uri", {"url": "<web>/", "method": "POST", "body_format": kind, "body": {"a": "b"}},
             {"body": Use({"<odd>": "<odd>"})}, only="body") for kind in ("json", "form-urlencoded")),
]

GROUPS = {"files": FILES, "commands": COMMANDS, "control": CONTROL, "web": WEB} | cloud.GROUPS


class _Web(FakeApi):
    def serve(self, request):
        return Reply(200, "text")


def try_group(project: Project, group: str, shapes: Iterable[str]) -> None:
    make_certificate(project.path).rename(project.path / "pem")
    with _Web() as web, cloud.fakes(project) as (words, servers):
        try_recipes(project, Site(project), GROUPS[group], shapes=shapes, servers=[web, *servers],
                    words=words | {"web": web.url, "here": str(project.path)})
