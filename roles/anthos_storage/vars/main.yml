# On the workstation. It names the kind of storage that was installed.
anthos_storage_record: "{{ anthos_directory }}/{{ anthos_name }}-storage"
