- name: Find the first control plane
  equinix_device:
    api_token: "{{ metal_auth_token }}"
    project_id: "{{ equinix_project.id }}"
    hostname: "{{ equinix_devices[0].hostname }}"
    metro: "{{ metro }}"
    plan: "{{ control_plane_plan }}"
    operating_system: "{{ operating_system }}"
  check_mode: true
  register: equinix_first
  changed_when: false
  when: not skip_reset | default(false) | bool

# A cluster that is not reset stays registered at Google, where it stalls the next of its name.
- name: Reset the cluster
  when: equinix_first.access_public_ipv4 | default(none) is truthy
  block:
    - name: Add the first control plane to the inventory
      ansible.builtin.add_host:
        name: "{{ equinix_first.hostname }}"
        ansible_host: "{{ equinix_first.access_public_ipv4 }}"
        ansible_user: root
        ansible_ssh_private_key_file: "{{ equinix_ssh_key_path }}"
        ansible_ssh_common_args: "{{ equinix_ssh_args }}"
      changed_when: false

    - name: Reset the machines with bmctl
      anthos_cluster:
        name: "{{ equinix_cluster }}"
        directory: "{{ anthos_directory }}"
        bmctl: "{{ anthos_bin }}/bmctl"
        state: absent
        timeout: "{{ anthos_bmctl_timeout }}"
      delegate_to: "{{ equinix_first.hostname }}"

- name: Remove the devices
  equinix_device:
    api_token: "{{ metal_auth_token }}"
    project_id: "{{ equinix_project.id }}"
    devices: "{{ equinix_devices | map(attribute='hostname') | union(noted) | map('community.general.dict_kv', 'hostname') }}"
    state: absent
    poll_interval: "{{ anthos_poll_interval }}"
  vars:
    noted: "{{ query('fileglob', state_directory ~ '/devices/*') | map('basename') }}"

- name: Give the VIPs back
  equinix_reserved_ip:
    api_token: "{{ metal_auth_token }}"
    project_id: "{{ equinix_project.id }}"
    metro: "{{ metro }}"
    details: "{{ equinix_cluster }} {{ item }}"
    state: absent
  loop: "{{ equinix_addresses }}"

- name: Remove the SSH key
  equinix_ssh_key:
    api_token: "{{ metal_auth_token }}"
    project_id: "{{ equinix_project.id }}"
    label: "{{ equinix_cluster }}"
    state: absent

- name: Remove the project, unless it was given
  equinix_project:
    api_token: "{{ metal_auth_token }}"
    id: "{{ equinix_project.id }}"
    state: absent
  when: project_id is not defined
