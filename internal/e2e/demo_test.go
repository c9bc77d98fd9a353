package e2e

import "testing"

func TestTheDemoOpensAndAnswers(t *testing.T) {
	t.Parallel()
	s := newUser(t).Open("demo")
	s.WaitFor("list_orders").Press("enter", "enter").WaitFor("Acme Drafting").Press("q")
	if code := s.WaitExit(); code != 0 {
		t.Errorf("exit code %d", code)
	}
}
