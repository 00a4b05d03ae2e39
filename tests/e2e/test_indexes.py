"""The indexes and caches that keep large runs linear never change an answer."""


def test_a_long_list_is_searched_like_a_short_one(project):
    names = [f"n{n}" for n in range(100)]
    project.write_tasks("""
        - assert:
            that:
              - "'n99' in names and 'n100' not in names and '' not in names"
              - (names + names).index('n7') == 7 and twice.index('n7') == 7
              - twice.index('n7', 8) == 107 and twice.index('n7', -100, -50) == 107
              - "'h1' in templated and templated.index('h1') == 100"
              - 5 in mixed and '5' not in mixed and mixed.index('n3') == 4
              - "'n0' in names and names.pop(0) == 'n0' and 'n0' not in names and names.index('n1') == 0"
        - assert:
            that: lists[item % 12].index('n0') == item % 12
          loop: "{{ range(36) | list }}"
        """, vars={"names": names, "twice": names * 2, "templated": [*names, "{{ inventory_hostname }}"],
                   "mixed": [5, *names], "lists": [names[100 - n:] + names[:100 - n] for n in range(12)]})
    assert project.play(status=0).recap["h1"]["ok"] == 2


def test_groups_follow_each_change(project):
    project.write("hosts", "h1 ansible_connection=local\n[web]\nw\n[site:children]\nweb\n")
    project.write_tasks("""
        - set_fact: {before: "{{ groups }}"}
        - add_host: {name: a, groups: web}
        - assert: {that: "groups.site == ['w', 'a'] and 'a' in groups.all and groups.ungrouped == ['h1']"}
        - add_host: {name: b}
        - assert: {that: "groups.ungrouped == ['h1', 'b'] and groups.all | length == 4 and 'db' not in groups"}
        - group_by: {key: db, parents: site}
        - assert: {that: "groups.site == ['w', 'a', 'h1'] and groups.ungrouped == ['b'] and groups | length == 5"}
        - assert: {that: "before.site == ['w'] and before.all == ['h1', 'w'] and before | length == 4"}
        """, hosts="h1")
    assert project.play(status=0).recap["h1"]["ok"] == 8


def test_a_loop_keeps_the_results_that_can_be_read(project):
    project.write_tasks("""
        - set_fact: {sum: "{{ sum | default([]) + [item] }}", "only{{ item }}": "{{ item }}"}
          loop: [1, 2, 3]
        - set_fact: {last: "{{ item }}"}
          loop: [1, 2]
          register: kept
        - block:
            - assert: {that: item == 1}
              loop: [1, 2]
          rescue:
            - assert:
                that:
                  - sum == [1, 2, 3] and only1 == 1 and last == 2
                  - kept.results | map(attribute='ansible_facts.last') == [1, 2]
                  - ansible_failed_result.results | map(attribute='failed') == [false, true]
        """)
    assert project.play(status=0).recap["h1"]["rescued"] == 1
