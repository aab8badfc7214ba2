"""Who the workbench answers."""

import http.client

from neuroplane.workbench.guard import MAX_UPLOAD_BYTES


def test_it_answers_only_its_own_page_on_loopback(address):
    host = address.split("/")[2]
    assert host.startswith("127.0.0.1:")

    def status(path="/", method="GET", **headers):
        connection = http.client.HTTPConnection(host, timeout=60)
        connection.request(
            method, path, headers={k.replace("_", "-"): v for k, v in headers.items()}
        )
        with connection.getresponse() as response:
            return response.status

    socket = {
        "Upgrade": "websocket",
        "Connection": "Upgrade",
        "Sec_WebSocket_Version": "13",
        "Sec_WebSocket_Key": "A" * 22 + "==",
    }
    live = "/_nicegui_ws/socket.io/?EIO=4&transport=websocket"
    assert status() == status(Origin=f"http://{host}") == 200
    assert status(live, Origin=f"http://{host}", **socket) == 101
    assert status(Host="rebound.example") == status(Origin="http://other.example") == 403
    assert status(live, Origin="http://127.0.0.1:1", **socket) == 403
    assert status(method="POST", Content_Length=str(MAX_UPLOAD_BYTES + 1)) == 413
