package transport

import (
	"context"
	"net/http"
)

// Authorizer signs requests to an HTTP server. It is called only for the
// server's own origin, and from several goroutines at once. The context of each
// call gives JournalFrom the means to make logged requests and to log Steps.
type Authorizer interface {
	// Authorize adds credentials to a request, if it has any.
	Authorize(ctx context.Context, request *http.Request) error
	// Accepted is told of each request whose credentials the server has not refused.
	Accepted(request *http.Request)
	// Challenge is given a 401 or 403, whose Request is the one that was refused.
	// It may take minutes while a person signs in. If it returns true, the
	// request is authorized and sent again, a few times at most.
	Challenge(ctx context.Context, response *http.Response) (retry bool, err error)
}
