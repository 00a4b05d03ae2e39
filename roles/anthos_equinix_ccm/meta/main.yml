dependencies:
  - anthos_settings
