# A real role would restart a service here; this one needs no privileges.
- name: Reload the site
  ansible.builtin.command:
    argv: [touch, "{{ website_root }}/reloaded"]
