- name: Check the settings
  ansible.builtin.assert:
    that: "{{ item.holds }}"
    fail_msg: "{{ item.otherwise }}"
    quiet: true
  run_once: true
  loop_control:
    label: "{{ item.about }}"
  loop:
    - about: names
      holds: "{{ anthos_name is defined and anthos_control_plane_vip is defined and anthos_ingress_vip is defined }}"
      otherwise: set anthos_name, anthos_control_plane_vip and anthos_ingress_vip
    - about: control planes
      holds: "{{ groups.control_plane | default([]) | length in [1, 3] }}"
      otherwise: the group control_plane needs one host or three
    - about: Google keys
      holds: "{{ anthos_gcp_keys_path | length > 0 or anthos_gcp_key_names is subset(anthos_gcp_keys | list) }}"
      otherwise: "set anthos_gcp_keys_path, or give anthos_gcp_keys each of {{ anthos_gcp_key_names | join(', ') }}"
    - about: cloud controller
      holds: "{{ not anthos_has_ccm or anthos_equinix_project_id is defined }}"
      otherwise: anthos_equinix_token needs anthos_equinix_project_id
    - about: storage
      holds: "{{ anthos_storage in ['none', 'rook', 'portworx'] }}"
      otherwise: anthos_storage must be none, rook or portworx

- name: Check that the system is supported
  ansible.builtin.assert:
    that: ansible_facts.os_family in ['Debian', 'RedHat']
    fail_msg: "Anthos nodes run a system of the Debian or Red Hat family, not {{ ansible_facts.distribution }}"
    quiet: true

- name: Check that the disks for storage are named
  ansible.builtin.assert:
    that:
      - anthos_storage_disks | default([]) | length > 0
      - anthos_storage != 'portworx' or anthos_portworx_kvdb_disk is defined
    fail_msg: each worker needs anthos_storage_disks, and for Portworx also anthos_portworx_kvdb_disk
    quiet: true
  when: anthos_storage != 'none' and inventory_hostname in anthos_workers
