package e2e

import (
	"fmt"
	"strings"
	"testing"

	"mcploupe/internal/e2e/provider"
)

func TestTwoInspectorsAtOnceLeaveTheHistoryWhole(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	search := func() *screen { return u.Open("demo").WaitFor("search_orders").Press("j", "enter") }
	both := map[string]*screen{"left": search(), "right": search()}
	const rounds = 5
	for round := range rounds {
		for side, s := range both {
			s.Press("ctrl+u").Type(fmt.Sprint(side, "-", round)).Press("enter")
		}
		for side, s := range both {
			s.WaitFor(fmt.Sprintf(`"%s-%d"`, side, round), "e edit").Press("e")
		}
	}
	for _, s := range both {
		s.Press("esc", "q")
	}
	for _, s := range both {
		s.WaitExit()
	}
	search().WaitUntil("the last query of one of them is remembered", func(screen string) bool {
		return strings.Contains(screen, fmt.Sprint("left-", rounds-1)) || strings.Contains(screen, fmt.Sprint("right-", rounds-1))
	})
}

func TestSeveralAtOnceRenewASignInOnce(t *testing.T) {
	t.Parallel()
	u, p := newUser(t), provider.Start(t, provider.Behaviour{})
	logInByPaste(t, u, p.URL)
	for range 3 {
		p.Expire()
		inspectors := []*screen{u.Open(p.URL), u.Open(p.URL)}
		for _, command := range []*process{u.Start("list", "tools", p.URL), u.Start("list", "tools", p.URL)} {
			command.Wait().Exits(0).Prints("get_order")
		}
		for _, s := range inspectors {
			s.WaitFor("get_order").Press("q").WaitExit()
		}
	}
	if events := p.Events(); events != "register authorization_code refresh_token refresh_token refresh_token" {
		t.Errorf("the issuer saw %q", events)
	}
}
