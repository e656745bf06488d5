"""Redirects, TLS, proxies, and where the fetcher's secrets go."""
import base64

from harness import main
from harness.reading import DATA, ONE_RANGE, Reading, scattered

LOGIN = "Basic " + base64.b64encode(b"ann:p@ss").decode()


def with_login(url):
    return url.replace("://", "://ann:p%40ss@")


class Redirects(Reading):
    def redirecting(self, location, status=302):
        return self.scripted(lambda _, reply: reply.become(status, Location=location))

    def test_each_kind_is_followed_once_and_remembered(self):
        store = self.scripted()
        for status in 301, 302, 303, 307, 308:
            front = self.redirecting(store.url("a file.drft"), status)
            self.assert_reads(self.reader(front.url()), scattered(5))
            self.assertEqual(len(front.requests), 1)
        self.assertEqual({request.target for request in store.requests}, {"/a%20file.drft"})

    def test_a_loop_ends(self):
        origin = self.redirecting("again")
        self.assertIn("more than 10 times", self.reader(origin.url(), "failed", retry_ms=10_000).status().error)
        self.assertEqual(len(origin.requests), 11)

    def test_only_http_and_https_are_followed(self):
        (self.folder / "local").write_bytes(DATA)
        other = self.scripted()
        for location in (self.folder / "local").as_uri(), other.url().replace("http", "ftp"):
            error = self.reader(self.redirecting(location).url(), "failed").status().error
            self.assertIn("not an http or https URL", error)

    def test_https_never_leads_down_to_http(self):
        plain = self.scripted()
        secure = self.nginx(http2=True, directives=f"return 302 {plain.url()};")
        error = self.reader(secure.url("file"), "failed", ca_file=secure.certificate).status().error
        self.assertIn("from HTTPS down to HTTP", error)
        self.assertEqual(plain.requests, [])

    def test_http_may_lead_up_to_https(self):
        secure = self.served(http2=True)
        front = self.redirecting(secure.url("file"))
        self.assert_reads(self.reader(front.url(), ca_file=secure.certificate), ONE_RANGE)

    def test_an_expired_signature_is_resolved_again_from_the_first_url(self):
        for status in 400, 401, 403, 410:
            with self.subTest(status):
                valid = ["one"]
                store = self.scripted(lambda request, reply: request.target.endswith(valid[0]) or reply.become(status))
                front = self.scripted(lambda _, reply: reply.become(302, Location=store.url(f"f?s={valid[0]}")))
                reader = self.reader(front.url())
                valid[0] = "two"
                self.assert_reads(reader, scattered(5))
                self.assert_reads(reader, ONE_RANGE)
                self.assertEqual(len(front.requests), 2)

    def test_a_target_that_always_refuses_is_an_error_without_its_signature(self):
        store = self.scripted(lambda _, reply: reply.become(403))
        error = self.reader(self.redirecting(store.url("f?s=SECRET")).url(), "failed").status().error
        self.assertIn("HTTP 403", error)
        self.assertNotIn("SECRET", error)

    def test_headers_and_logins_stay_with_their_own_server(self):
        store = self.scripted()
        for location in store.url(), store.url().removeprefix("http:"):
            front = self.scripted(lambda request, reply: reply.become(
                302, Location=location if request.target == "/moved" else "/moved"))
            self.assert_reads(self.reader(with_login(front.url("f?key=SECRET")), header="X-Key: SECRET"), ONE_RANGE)
            sent = [(request.headers["X-Key"], request.headers["Authorization"]) for request in front.requests]
            self.assertEqual(sent, 2 * [("SECRET", LOGIN)])
        for request in store.requests:
            self.assertNotRegex(f"{request.target} {request.headers}", "SECRET|Authorization|Referer")


class Routes(Reading):
    def test_a_certificate_is_trusted_only_by_its_own_authority(self):
        origin, stranger = self.served(http2=True), self.nginx(http2=True)
        for settings in {}, {"ca_file": stranger.certificate}:
            error = self.reader(origin.url("file"), "failed", **settings).status().error
            self.assertIn("certificate is not trusted", error)
        self.assertIn("CA file", self.reader(origin.url("file"), "failed", ca_file=self.folder / "none").status().error)
        self.assertEqual(origin.requests(), [])

    def test_requests_go_through_the_proxy(self):
        origin, proxy = self.scripted(), self.scripted()
        self.assert_reads(self.reader(origin.url(), proxy=with_login(proxy.url(""))), ONE_RANGE)
        self.assertEqual(origin.requests, [])
        self.assertEqual({(request.target, request.headers["Proxy-Authorization"]) for request in proxy.requests},
                         {(origin.url(), LOGIN)})

    def test_a_bad_url_or_proxy_is_an_error_that_does_not_quote_it(self):
        origin = self.scripted()
        for url, settings in (("http://ann:SECRET@[bad/", {}), (origin.url(), {"proxy": "what://ann:SECRET@[bad"})):
            self.assertNotIn("SECRET", self.reader(url, "failed", **settings).status().error)


if __name__ == "__main__":
    main()
