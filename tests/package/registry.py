"""As much of an npm registry as it takes to install the packages of a folder."""

import hashlib
import http.server
import json
import tarfile
import threading


def serve(folder):
    """Returns its address."""
    pages = {}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in pages else 404)
            self.end_headers()
            self.wfile.write(pages.get(self.path, b"{}"))

        def log_message(self, *arguments):
            pass

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    address = f"http://127.0.0.1:{server.server_port}"
    for file in folder.glob("*.tgz"):
        pages[f"/{file.name}"] = file.read_bytes()
        with tarfile.open(file) as archive:
            manifest = json.load(archive.extractfile("package/package.json"))
        manifest["dist"] = {"tarball": f"{address}/{file.name}", "shasum": hashlib.sha1(file.read_bytes()).hexdigest()}
        name, version = manifest["name"], manifest["version"]
        page = {"name": name, "dist-tags": {"latest": version}, "versions": {version: manifest}}
        pages[f"/{name}"] = json.dumps(page).encode()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return address
