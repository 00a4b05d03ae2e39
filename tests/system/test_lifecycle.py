"""check_lifecycle() accepts a module that behaves, and catches each way of not behaving."""

import pytest

from support.lifecycle import check_change, check_lifecycle

PROBE = "cat /tmp/life"


def test_a_file_comes_and_goes(project, busybox):
    made = check_lifecycle(project, busybox, present="- copy: content=x dest=/tmp/life",
                           absent="- file: path=/tmp/life state=absent", probe=PROBE)
    assert made.after == "x"


@pytest.mark.parametrize("tasks, complaint", [
    ("- ping:", "check mode foresaw no change"),
    ("- {copy: content=x dest=/tmp/life, check_mode: false}", "check mode changed the host"),
    ("- {ping: , changed_when: true}", "the first run left the host as it was"),
    ("- {copy: content=x dest=/tmp/life, changed_when: true}", "the second run reported a change"),
])
def test_faults_are_caught(project, busybox, tasks, complaint):
    try:
        with pytest.raises(AssertionError, match=complaint):
            check_change(project, busybox, tasks, PROBE)
    finally:
        busybox.sh("rm -f /tmp/life")
