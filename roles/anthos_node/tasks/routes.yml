# A unit outlasts a reboot whatever manages the network.
- name: Write the unit for the routes
  ansible.builtin.template:
    src: routes.service.j2
    dest: /etc/systemd/system/{{ anthos_routes_unit }}
    mode: "0644"
  register: anthos_routes_file

- name: Read the routes through the gateway
  ansible.builtin.command:
    argv: [ip, "-4", route, show, via, "{{ anthos_bgp_gateway }}"]
  register: anthos_routes
  changed_when: false
  check_mode: false

- name: Add the routes
  ansible.builtin.systemd_service:
    name: "{{ anthos_routes_unit }}"
    enabled: true
    daemon_reload: "{{ not in_place }}"
    state: "{{ 'started' if in_place else 'restarted' }}"
  vars:
    in_place: "{{ anthos_bgp_peers | map(attribute='address') is subset(anthos_routes.stdout.split()) }}"
  when: not (ansible_check_mode and anthos_routes_file is changed)
