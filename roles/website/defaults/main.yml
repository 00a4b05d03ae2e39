website_root: /srv/website
website_title: A small site
website_port: 8080
website_settings:
  log_level: info
