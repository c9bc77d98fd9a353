package protocol

import "testing"

func TestALocalHostIsKnownInAnySpelling(t *testing.T) {
	for host, want := range map[string]bool{
		"localhost": true, "LocalHost.": true, "app.localhost": true, "127.0.0.2": true, "::1": true,
		"notlocalhost": false, "localhost.example.com": false, "192.0.2.1": false, "": false,
	} {
		if IsLocalHost(host) != want {
			t.Errorf("%q: want %t", host, want)
		}
	}
}
