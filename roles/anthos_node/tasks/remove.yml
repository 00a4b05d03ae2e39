- name: Look for the unit for the routes
  ansible.builtin.stat:
    path: /etc/systemd/system/{{ anthos_routes_unit }}
  register: anthos_routes_file

- name: Remove the routes to the BGP peers
  when: anthos_routes_file.stat.exists
  block:
    - name: Stop their unit
      ansible.builtin.systemd_service:
        name: "{{ anthos_routes_unit }}"
        state: stopped
        enabled: false

    - name: Remove their unit
      ansible.builtin.file:
        path: /etc/systemd/system/{{ anthos_routes_unit }}
        state: absent

- name: Shut the workstation out
  ansible.builtin.lineinfile:
    path: "~{{ anthos_login_user }}/.ssh/authorized_keys"
    regexp: " {{ anthos_key_comment }}$"
    state: absent
