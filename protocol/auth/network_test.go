package auth

import (
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"mcploupe/internal/e2e/provider"
)

func TestARemoteServerCannotSendUsToLoopback(t *testing.T) {
	p := provider.Start(t, provider.Behaviour{})
	remote := func(r *rig) *rig {
		r.zone.Store(new(zonePublic))
		return r
	}
	remote(start(t, p, "")).fails(list, "private or loopback", "--issuer")
	if p.Events() != "" {
		t.Error("the issuer was reached")
	}
	remote(start(t, p, "", func(o *Options) { o.Issuer = p.Issuer })).works(p, list, firstSignIn)
}

func TestANameIsJudgedByTheAddressThatItLeadsTo(t *testing.T) {
	own, _ := url.Parse(provider.Start(t, provider.Behaviour{}).Issuer)
	for reach, admitted := range map[zone]bool{zonePublic: false, zonePrivate: false, zoneLoopback: true} {
		conn, err := (&guard{reach: reach}).dialer(&url.URL{Scheme: "https", Host: "sign-in.example"}).Dial("tcp", own.Host)
		if err == nil {
			conn.Close()
		}
		if admitted != (err == nil) {
			t.Errorf("from zone %d: %v", reach, err)
		}
	}
}

func TestHostsFallIntoZones(t *testing.T) {
	for want, hosts := range map[zone]string{
		zonePublic:   "sign-in.example localhost.example 192.0.2.1 2001:db8::1",
		zonePrivate:  "10.1.2.3 172.16.0.9 192.168.7.7 100.64.0.1 169.254.7.7 fd12::1 fe80::1%eth0 ::ffff:10.1.2.3",
		zoneLoopback: "localhost LOCALHOST. app.localhost 127.0.0.2 ::1 ::ffff:127.0.0.1 0.0.0.0 ::",
	} {
		for host := range strings.FieldsSeq(hosts) {
			if got := zoneOfHost(host); got != want {
				t.Errorf("%s is in zone %d", host, got)
			}
		}
	}
	if _, err := secureURL("http://sign-in.example/token"); err == nil {
		t.Error("plain http was taken")
	}
}

func TestChallengesAreReadAsServersWriteThem(t *testing.T) {
	for header, want := range map[string]*challenge{
		``:                {},
		`Bearer scope=""`: {scopes: []string{}},
		`Basic realm="a"`: nil,
		`DPoP scope="x", bearer Scope="a b" error = invalid_token`:      {scopes: []string{"a", "b"}, problem: "invalid_token"},
		`Bearer error_description="a \"b\", scope=c", Basic scope="no"`: {description: `a "b", scope=c`},
		`Bearer resource_metadata=https://a.example/m?x=1,realm="r"`:    {metadataURL: "https://a.example/m?x=1"},
	} {
		got, ok := parseChallenge(&http.Response{Header: http.Header{"Www-Authenticate": {header}}, Request: &http.Request{}})
		if ok != (want != nil) || ok && !reflect.DeepEqual(got, *want) {
			t.Errorf("%s: %#v, %v", header, got, ok)
		}
	}
}
