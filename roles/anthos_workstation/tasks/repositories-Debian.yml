- name: Fetch the vendors' keys
  ansible.builtin.get_url:
    url: "{{ item.value }}"
    dest: /usr/share/keyrings/anthos-{{ item.key }}.asc
    mode: "0644"
  loop: "{{ {'docker': anthos_docker_key_url, 'gcloud': anthos_gcloud_key_url} | dict2items }}"

- name: List the vendors' repositories
  ansible.builtin.copy:
    dest: /etc/apt/sources.list.d/anthos.list
    mode: "0644"
    content: |
      deb [signed-by=/usr/share/keyrings/anthos-docker.asc] {{ anthos_docker_url }} {{ ansible_facts.distribution_release }} stable
      deb [signed-by=/usr/share/keyrings/anthos-gcloud.asc] {{ anthos_gcloud_url }} cloud-sdk main
