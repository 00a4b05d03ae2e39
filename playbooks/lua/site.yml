# A filter, a test, a lookup and a template written in Lua. See docs/lua.md.
#   prov play playbooks/lua/site.yml -i localhost, -c local -e out=/tmp
- name: Configure a load balancer
  hosts: all
  gather_facts: false
  vars:
    backends:
      - {name: app1, address: 10.0.0.11, port: 8080}
      - {name: app2, address: 10.0.0.12, port: 443, backup: true}
    idle_seconds: 5400
  tasks:
    - name: Write the upstream block
      ansible.builtin.template:
        src: upstream.conf.lua.tpl
        dest: "{{ out }}/upstream.conf"
        mode: "0644"

    - name: Sum it up
      ansible.builtin.debug:
        msg: >-
          idle for {{ idle_seconds | duration(separator=' ') }};
          privileged: {{ backends | selectattr('port', 'privileged') | map(attribute='name') | join(',') }};
          {{ lookup('address_of', 'app1') }}
