# A service account that ships logs and metrics, with its key in a file. It needs
# `gcloud auth application-default login`, or GCP_SERVICE_ACCOUNT_FILE.
#
#   prov play playbooks/google.yml -e project=demo-lab
#   prov play playbooks/google.yml -e project=demo-lab -e state=absent
- name: Prepare a Google Cloud project for logs and metrics
  hosts: localhost
  gather_facts: false
  vars:
    state: present
    account: lab-ops
    email: "{{ account }}@{{ project }}.iam.gserviceaccount.com"
    key_file: "~/{{ account }}.json"
    poll_interval: 1
  tasks:
    - name: Enable the APIs
      gcp_service:
        project: "{{ project }}"
        name:
          - cloudresourcemanager.googleapis.com
          - iam.googleapis.com
          - logging.googleapis.com
          - monitoring.googleapis.com
        poll_interval: "{{ poll_interval }}"
      when: state == 'present'

    - name: Make the account
      gcp_service_account:
        name: "{{ email }}"
        display_name: Logs and metrics
        poll_interval: "{{ poll_interval }}"
      when: state == 'present'

    - name: Manage its roles
      gcp_project_iam_member:
        project: "{{ project }}"
        member: "serviceAccount:{{ email }}"
        roles: [roles/logging.logWriter, roles/monitoring.metricWriter]
        state: "{{ state }}"
        poll_interval: "{{ poll_interval }}"

    - name: Manage its key
      gcp_service_account_key:
        service_account: "{{ email }}"
        path: "{{ key_file }}"
        state: "{{ state }}"
        poll_interval: "{{ poll_interval }}"

    # Last, because the grants of a deleted account stay in the policy.
    - name: Delete the account
      gcp_service_account:
        name: "{{ email }}"
        state: absent
      when: state == 'absent'
