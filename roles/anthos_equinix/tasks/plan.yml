- name: Check the settings
  ansible.builtin.import_tasks: check.yml

# So that they have their groups' variables. Addresses in 0.0.0.0/8, which overlap no real range, stand in
# until main.yml has the real ones. Check mode may never get those, and later plays must not go to these hosts.
- name: Add the devices to the inventory before they exist
  ansible.builtin.add_host:
    name: "{{ item.hostname }}"
    groups: "{{ 'workers' if 'worker' in item.tags else 'control_plane' }}"
    anthos_name: "{{ equinix_cluster }}"
    anthos_address: 0.1.{{ place // 256 }}.{{ place % 256 }}
    anthos_control_plane_vip: 0.0.0.1
    anthos_ingress_vip: 0.0.0.2
    anthos_gcp_keys_path: "{{ equinix_gcp_keys_path }}"
  loop: "{{ equinix_devices }}"
  loop_control:
    label: "{{ item.hostname }}"
    index_var: place
  changed_when: false
  when: not ansible_check_mode
