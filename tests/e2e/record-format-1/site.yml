- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {data: {list: [1, -2, 1.5, true, null], text: é}, day: 2020-01-02}
    - name: first
      shell: echo first | tee -a {{ inventory_hostname }}.log
      register: first
      notify: restart
    - name: items
      shell: "{{ 'false' if broken is defined and inventory_hostname ~ item == 'h1b' else 'echo ' ~ item }}
        && echo {{ item }} >>{{ inventory_hostname }}.log"
      loop: [a, b]
      register: each
    - debug:
        msg: "{{ [data, day.year, first.stdout, each.results | map(attribute='stdout') | list] }}"
  handlers:
    - name: restart
      shell: echo restart >>{{ inventory_hostname }}.log
