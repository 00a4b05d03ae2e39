"""What the other tests rely on in a test host."""


def test_roots_runtime_folder_does_not_end_with_its_logins(new_host):
    host = new_host()
    assert host.sh("loginctl show-user root --value -p Linger -p RuntimePath").split() == ["/run/user/0", "yes"]
