anthos_unwanted_units: >-
  {{ ['ufw.service', 'firewalld.service'] + (['apparmor.service'] if anthos_disable_apparmor | bool else []) }}
anthos_routes_unit: anthos-bgp-routes.service
