website_port: 8443
