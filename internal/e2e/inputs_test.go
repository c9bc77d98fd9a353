package e2e

import "testing"

func TestFiltersAndBreakpointsSuggestTheSessionsTools(t *testing.T) {
	s := newUser(t).Open("demo").WaitFor("list_orders")
	s.Press("4", "/").Type("to").WaitFor("tool:  took>", "tab complete").Press("tab").Type("list_o").WaitFor("/ tool:list_orders")
	s.Press("tab").WaitGone("tab complete").Press("enter").WaitFor("Nothing matches")
	s.Press("B").WaitFor("A breakpoint holds").Press("b").WaitFor("Set a breakpoint").Type("is:rep").WaitFor("tab complete").Press("tab", "enter").WaitFor("is:reply", "held 0")
}
