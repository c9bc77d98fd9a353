package tap

import (
	"bytes"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"mcploupe/protocol/transport"
)

const (
	// maxChallenges keeps a server that refuses every token from having the tap sign in for ever.
	maxChallenges = 3
	// maxRefusal is how much is read of the body of a challenge.
	maxRefusal = 64 << 10
	// keyName is that of the key's placeholder.
	keyName = "tap-key"
)

// SignIn has a Proxy sign in to its server in the host's stead. With the zero value, that is left to the host.
type SignIn struct {
	Authorizer transport.Authorizer
	// Key is a secret that begins each of the proxy's paths, since whoever can use the proxy acts as the user.
	Key string
}

// admits reports whether an escaped path begins with the key, if there is one.
func (r *routes) admits(path string) bool {
	if r.prefix == "" {
		return true
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return subtle.ConstantTimeCompare([]byte("/"+first), []byte(r.prefix)) == 1
}

// signingContext outlasts the request, since a host gives up sooner than a person signs in.
// The steps of signing in are logged in the connection of the latest exchange to call it.
func (x *exchange) signingContext() context.Context {
	x.signingFor.Store(x.client.number)
	return x.journal.Context(x.lifetime)
}

// authorize puts the tap's token, if it has one, in place of the host's.
func (x *exchange) authorize(request *http.Request) error {
	if x.authorizer == nil || !x.routes.isOwn(request.URL) {
		return nil
	}
	request.Header.Del("Authorization")
	return x.authorizer.Authorize(x.signingContext(), request)
}

// call logs a request, with a body that is no message, and sends it. If the tap signs in, it meets the
// server's challenges, which the host never sees. logged says that the response is a refusal that is in the log.
func (x *exchange) call(number uint32, request *http.Request, body []byte) (_ *http.Response, logged bool, _ error) {
	for challenges := 0; ; challenges++ {
		if err := x.authorize(request); err != nil {
			return nil, false, x.signInFailed(err)
		}
		x.journal.LogRequest(number, request, body)
		response, err := x.journal.Transport().RoundTrip(request)
		if err != nil {
			x.journal.LogFailure(number, err)
			return nil, false, err
		}
		switch refused := response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden; {
		case !x.routes.isOwn(request.URL):
			return response, false, nil
		case x.authorizer == nil:
			x.suggestSignIn(response)
			return response, false, nil
		case !refused:
			x.authorizer.Accepted(request)
			return response, false, nil
		case challenges == maxChallenges || request.Method == http.MethodDelete:
			return response, false, nil
		}
		x.logRefusal(number, response)
		switch retry, err := x.authorizer.Challenge(x.signingContext(), response); {
		case err != nil:
			return nil, false, x.signInFailed(err)
		case !retry:
			return response, true, nil
		}
		if request, err = repeat(request); err != nil {
			return nil, false, err
		}
	}
}

// logRefusal frees a refusal's connection, and leaves its body in memory for the host.
func (x *exchange) logRefusal(number uint32, response *http.Response) {
	transport.DecodeBody(response)
	// The status says enough if the body is cut off.
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusal))
	_ = response.Body.Close()
	x.journal.LogResponse(number, response, body)
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	response.Header = response.Header.Clone()
	response.Header.Del("Content-Encoding")
	response.Header.Del("Content-Length")
}

// repeat returns a request that can be sent again.
func repeat(request *http.Request) (*http.Request, error) {
	again := request.Clone(request.Context())
	if request.Body == nil {
		return again, nil
	}
	if request.GetBody == nil {
		return nil, errors.New("the request is too large to be sent again after signing in")
	}
	var err error
	again.Body, err = request.GetBody()
	return again, err
}

// signInFailed tells the user, who may not see the host's log.
func (x *exchange) signInFailed(err error) error {
	if x.lifetime.Err() == nil {
		x.options.Warn(strings.TrimSpace(fmt.Sprintf("cannot sign in: %v. %s", err, transport.Hint(err))))
	}
	return fmt.Errorf("cannot sign in: %w", err)
}

// suggestSignIn speaks up once if the server asks for OAuth, where the tap has no credentials of its own.
func (x *exchange) suggestSignIn(response *http.Response) {
	if response.StatusCode != http.StatusUnauthorized || x.request.Header.Get("Authorization") != "" ||
		!strings.Contains(response.Header.Get("WWW-Authenticate"), "resource_metadata") {
		return
	}
	x.suggested.Do(func() {
		go x.options.Warn("the server asks for OAuth, which most hosts refuse at another URL than the server's; with --sign-in the tap signs in itself")
	})
}
