import pytest

from exporter.sources.common.uris import uri_path


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///home/ada/my%20shop/", "/home/ada/my shop"),
        ("file:///home/ada/%E5%BA%97%23%3F%2525", "/home/ada/店#?%25"),
        ("file:///home/ada/a.py#L3", "/home/ada/a.py"),
        ("file:///", "/"),
        ("file:/srv/shop", "/srv/shop"),
        ("file://localhost/srv/shop", "/srv/shop"),
        ("file:///c%3A/Users/ada/shop", r"c:\Users\ada\shop"),
        ("file:///D:/", "D:\\"),
        ("file://C:/shop", r"C:\shop"),
        ("file://nas/share/shop", r"\\nas\share\shop"),
        ("vscode-remote://ssh-remote%2Bbuild/srv/shop", "/srv/shop"),
        ("vscode-remote://ssh-remote%2Bwin/c%3A/shop", r"c:\shop"),
        ("vscode-remote://wsl%2BUbuntu/home/ada/shop", "/home/ada/shop"),
        ("vscode-remote://dev-container%2B7b%2F7d/workspaces/shop", "/workspaces/shop"),
        ({"scheme": "file", "path": "/c:/shop/100%25"}, r"c:\shop\100%25"),
        ({"scheme": "vscode-remote", "authority": "wsl+Ubuntu", "path": "/srv/x", "fsPath": r"\srv\x"}, "/srv/x"),
        ({"fsPath": "/srv/shop"}, "/srv/shop"),
    ],
)
def test_a_uri_gives_the_path_on_the_system_that_holds_it(uri, path):
    assert uri_path(uri) == path


@pytest.mark.parametrize("path", ["/srv/100%25", r"C:\shop", "d:/dev/shop", "src/a.py"])
def test_a_plain_path_is_left_alone(path):
    assert uri_path(path) == path


@pytest.mark.parametrize("uri", [None, "", 7, {}, {"path": 7}, "vscode-remote://wsl%2BUbuntu"])
def test_what_holds_no_path_gives_none(uri):
    assert uri_path(uri) is None
