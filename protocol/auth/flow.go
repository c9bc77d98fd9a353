package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/transport"
)

// The names of the Steps.
const (
	stepChallenge = "challenge"
	stepResource  = "resource metadata"
	stepServer    = "server metadata"
	stepClient    = "client"
	stepApproval  = "authorization"
	stepToken     = "token"
	stepRefresh   = "refresh"
	stepStored    = "stored sign-in"
	stepSignOut   = "sign out"
)

const offlineAccess = "offline_access"

var (
	// errNoOAuth lets a 401 be reported as it is, since the server may want some other credential.
	errNoOAuth     = errors.New("the server offers no OAuth sign-in that can be used")
	errSignInAgain = errors.New("the sign-in has ended")
)

// flow is one piece of work for an Authorizer, with the journal that it is logged in.
type flow struct {
	*Authorizer
	journal *transport.Journal
	guard   *guard
	// chosen are the workarounds of the options, and those that a person has accepted during the flow.
	chosen Workarounds
}

func (a *Authorizer) newFlow(journal *transport.Journal) *flow {
	g := &guard{base: journal.Transport()}
	if found := a.zone.Load(); found != nil {
		g.reach = *found
	}
	if issuer, err := url.Parse(a.options.Issuer); err == nil {
		g.trusted = issuer.Hostname()
	}
	return &flow{Authorizer: a, journal: journal, guard: g, chosen: a.options.Workarounds}
}

func (f *flow) pass(name, format string, args ...any) {
	f.journal.Event(protocol.Step{Phase: protocol.PhaseAuth, Name: name, Detail: f.journal.Redact(fmt.Sprintf(format, args...))})
}

func (f *flow) warn(format string, args ...any) {
	f.journal.Event(protocol.Notice{Text: f.journal.Redact(fmt.Sprintf(format, args...)), Warning: true})
}

// fail logs a failed Step, and returns its error with any credential that a server echoed masked.
func (f *flow) fail(name string, err error) error {
	masked := &maskedError{f.journal.Redact(err.Error()), err}
	f.journal.Event(protocol.Step{Phase: protocol.PhaseAuth, Name: name, Failed: true, Detail: masked.text, Hint: transport.Hint(err)})
	return masked
}

type maskedError struct {
	text  string
	cause error
}

func (e *maskedError) Error() string { return e.text }
func (e *maskedError) Unwrap() error { return e.cause }

// answerChallenge gets a token that answers a challenge. It starts over for each workaround that a person accepts.
func (f *flow) answerChallenge(ctx context.Context, asked challenge) error {
	anew := f.anew.Load()
	defer f.anew.CompareAndSwap(anew, false)
	if asked.status != 0 {
		f.pass(stepChallenge, "%d %v", asked.status, asked)
	}
	if asked.renamed != "" {
		f.deviates("the challenge is in %s, not WWW-Authenticate, where other clients look: a gateway has renamed it", asked.renamed)
	}
	for {
		err := f.obtain(ctx, asked, anew)
		more, accepted := f.offer(ctx, err)
		if !accepted {
			return err
		}
		f.chosen = f.chosen.with(more)
	}
}

// obtain gets a token, asking a person only as a last resort.
// It discovers afresh each time, since the server may have moved to another issuer.
func (f *flow) obtain(ctx context.Context, asked challenge, anew bool) error {
	p, err := f.discover(ctx, asked)
	if err != nil {
		return err
	}
	earlier := f.held.Load()
	if earlier == nil || earlier.grantKey != p.grantKey {
		f.held.Store(nil)
		earlier = f.stored(p.grantKey)
	} else if earlier.stored {
		if latest := f.stored(p.grantKey); latest == nil || latest.AccessToken != earlier.AccessToken {
			earlier = latest
		}
	}
	scopes := f.scopes(p, asked)
	if earlier != nil && !anew && f.suits(earlier) && cmp.Or(earlier.Indicator, p.Resource) == cmp.Or(p.allowed.Resource, p.Resource) {
		if err := f.reuse(ctx, p, asked, earlier); !errors.Is(err, errSignInAgain) {
			return err
		}
		scopes = union(earlier.Scopes, scopes)
	}
	if asked.status == 0 && p.guessed {
		return f.fail(stepServer, errors.New("the server does not ask for sign-in, and publishes no OAuth metadata"))
	}
	issued, err := f.signIn(ctx, p, scopes, earlier)
	if err != nil {
		return err
	}
	issued.obtained = obtained{at: time.Now(), signedIn: true}
	// A machine's token is cheap to get again, and must not quietly take the place of a person's.
	issued.stored = anew || !issued.Machine
	if issued.stored {
		f.keep(context.WithoutCancel(ctx), issued, p)
	}
	f.held.Store(issued)
	return nil
}

// reuse answers a challenge with an earlier grant, or returns errSignInAgain.
func (f *flow) reuse(ctx context.Context, p discovery, asked challenge, earlier *heldGrant) error {
	refused := earlier.AccessToken == asked.refused
	accepted := f.accepted.Load()
	neverWorked := refused && (accepted == nil || *accepted != earlier.AccessToken) && time.Since(earlier.obtained.at) < time.Minute
	switch {
	case earlier.AccessToken == "":
		return errSignInAgain
	case asked.wantsMoreScope() && refused && earlier.obtained.signedIn && covers(earlier.Scopes, asked.scopes):
		return f.fail(stepToken, &transport.Failure{
			Reason: fmt.Sprintf("the server still wants more scope (%v), though we asked for all that it names", asked),
			Hint:   "The account or client may not be allowed that scope. The token response in the traffic shows what was granted.",
		})
	case asked.wantsMoreScope() && (refused || !covers(earlier.Scopes, asked.scopes)):
		return errSignInAgain
	case neverWorked && earlier.obtained.signedIn:
		return f.fail(stepToken, &transport.Failure{
			Reason: fmt.Sprintf("the server refuses the token that was just issued (%v)", asked),
			Hint: "Check that the server expects the issuer " + earlier.Issuer + " and the audience " +
				cmp.Or(earlier.resourceParameter(), "that goes with the scope") + ", and that the clocks agree.",
		})
	case neverWorked:
		return errSignInAgain
	case !refused && !earlier.due():
		f.pass(stepStored, "using the token of %s", earlier.describe())
		f.held.Store(earlier)
	default:
		renewed, err := f.renew(ctx, earlier)
		if err != nil {
			return err
		}
		marked := *renewed
		marked.obtained = obtained{at: time.Now()}
		f.held.CompareAndSwap(renewed, &marked)
	}
	if earlier.stored {
		f.bind(earlier, p)
	}
	return nil
}

// scopes returns the user's own choice, else the challenge's, else all that the resource lists.
func (f *flow) scopes(p discovery, asked challenge) []string {
	switch {
	case asked.wantsMoreScope():
		return union(f.options.Scopes, asked.scopes)
	case len(f.options.Scopes) > 0:
		return f.options.Scopes
	}
	scopes := asked.scopes
	if len(scopes) == 0 {
		scopes = p.suggested
	}
	// Asking for nothing else would forgo the default scopes.
	if len(scopes) > 0 && !f.options.Machine && slices.Contains(p.list("scopes_supported"), offlineAccess) {
		return union(scopes, []string{offlineAccess})
	}
	return scopes
}

// signIn gets a new grant. earlier may be nil.
func (f *flow) signIn(ctx context.Context, p discovery, scopes []string, earlier *heldGrant) (*heldGrant, error) {
	g := grant{
		grantKey: p.grantKey, Scopes: scopes, Machine: f.options.Machine, Reach: f.guard.reach, Trusted: f.guard.trusted,
		Indicator: p.allowed.Resource, TokenURL: p.text("token_endpoint"), RevocationURL: p.text("revocation_endpoint"),
	}
	known, err := f.knownClient(p, earlier)
	if err != nil {
		return nil, f.fail(stepClient, err)
	}
	if g.Machine {
		g.Client = known
		if known.ID == "" {
			return nil, f.fail(stepClient, errors.New("the authorization server does not take client metadata documents"))
		}
		f.pass(stepClient, "%v", known)
		return f.requestToken(ctx, stepToken, g, g.machineForm())
	}
	if err := f.checkPKCE(p); err != nil {
		return nil, f.fail(stepServer, err)
	}
	if prompter := f.prompter.Load(); prompter == nil || *prompter == nil {
		return nil, f.needsPerson(p, scopes, earlier != nil)
	}
	issued, err := f.askPerson(ctx, p, g, known)
	if errors.Is(err, errStaleClient) {
		issued, err = f.askPerson(ctx, p, g, known)
	}
	return issued, err
}

// needsPerson is the error for a sign-in that needs a person where there is none.
func (f *flow) needsPerson(p discovery, scopes []string, again bool) error {
	if p.guessed {
		return errNoOAuth
	}
	command := f.loginCommand(Workarounds{})
	if again && len(scopes) > 0 {
		command += " --scope " + text.ShellQuote(strings.Join(scopes, " "))
	}
	return f.fail(stepApproval, &transport.Failure{
		Reason: "someone must sign in at " + p.Issuer + ", and there is no terminal to ask on",
		Hint:   "Sign in first with: " + command,
	})
}
