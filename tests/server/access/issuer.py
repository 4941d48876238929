"""Authlib's authorization server on loopback, issuing RFC 9068 access tokens."""

import contextlib
import threading

import httpx
from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2.rfc6749 import ClientMixin
from authlib.oauth2.rfc6749.grants import ClientCredentialsGrant
from authlib.oauth2.rfc9068 import JWTBearerTokenGenerator
from flask import Flask
from joserfc.jwk import KeySet, RSAKey
from werkzeug.serving import make_server

RESOURCE = "https://lab.example/mcp"


class Client(ClientMixin):
    def __init__(self, name):
        self.client_id = name

    def get_client_id(self):
        return self.client_id

    def get_allowed_scope(self, scope):
        return scope

    def check_client_secret(self, secret):
        return secret == "secret"

    def check_endpoint_auth_method(self, method, endpoint):
        return True

    def check_grant_type(self, grant_type):
        return True


class Issuer:
    def __init__(self):
        self.fetches, self.away, self.claims = 0, False, {}
        self.rotate()
        app = Flask(__name__)
        self.web = make_server("127.0.0.1", 0, app)
        self.url = f"http://127.0.0.1:{self.web.server_port}"
        issuer = self

        class Generator(JWTBearerTokenGenerator):
            def resolve_jwks(self, *arguments, **options):
                return KeySet([issuer.key])

            def get_audiences(self, client, user, scope, request=None):
                return RESOURCE

            def get_extra_claims(self, client, grant_type, user, scope, request=None):
                return issuer.claims

        server = AuthorizationServer(app, query_client=Client, save_token=lambda *_: None)
        server.register_grant(ClientCredentialsGrant)
        server.register_token_generator("default", Generator(issuer=self.url))
        app.add_url_rule("/token", "token", server.create_token_response, methods=["POST"])
        app.add_url_rule("/keys", "keys", self._keys)
        app.add_url_rule("/.well-known/openid-configuration", "metadata", self._metadata)

    def rotate(self):
        self.key = RSAKey.generate_key(2048, auto_kid=True)

    def token(self, name="ada", scope="lab:run", **claims):
        self.claims = claims
        form = {"grant_type": "client_credentials", "scope": scope}
        answer = httpx.post(f"{self.url}/token", data=form, auth=(name, "secret"), trust_env=False)
        return answer.raise_for_status().json()["access_token"]

    def _metadata(self):
        return {"issuer": self.url, "jwks_uri": f"{self.url}/keys"}

    def _keys(self):
        self.fetches += 1
        return ("", 500) if self.away else KeySet([self.key]).as_dict(private=False)


@contextlib.contextmanager
def running_issuer():
    issuer = Issuer()
    thread = threading.Thread(target=issuer.web.serve_forever, args=[0.02])
    thread.start()
    try:
        yield issuer
    finally:
        issuer.web.shutdown()
        thread.join()
        issuer.web.server_close()
