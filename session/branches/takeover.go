package branches

import (
	"cmp"
	"context"
	"strings"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/client"
	"mcploupe/session/steps"
)

// TakeOver makes a call in a branch's setup, gives some answers again, and leaves the other questions to the
// client's own Asker. It calls started once the call is in the log, and returns at its end.
//
// For a setup other than the owner's it borrows the client, and so restarts the server before and after.
func (e *Explorer) TakeOver(ctx context.Context, request client.Request, setup Setup, given []answers.Given, started func(*session.Call)) (err error) {
	request.AsTask = (request.AsTask || setup.AsTask) && setup.Revision == protocol.Rev20251125 && setup.Without != "tasks"
	c, person := e.client, e.client.Asker()
	call := func(ctx context.Context, runner *steps.Runner) error {
		running := runner.Start(ctx, steps.Step{Request: request, Answers: answers.NewRepeater(given)})
		if running.Call == nil {
			return running.Wait().Err
		}
		started(running.Call)
		running.Wait() // How it ends is in the log.
		return nil
	}
	if runner := steps.NewRunner(c, steps.Options{Asker: person}); setup.Suits(new(runner.Connection())) {
		return call(ctx, runner)
	}
	e.inTurn(ctx, func(ctx context.Context) {
		stoppable, release := e.occupy(ctx)
		defer release()
		borrowed, loan := c.Borrow(stoppable, client.Terms{
			Revision: setup.Revision, Without: strings.Fields(setup.Without), Timeout: c.Options().Timeout, LogLevel: c.Preferences().LogLevel,
		})
		if err = c.Connect(borrowed); err == nil {
			err = call(borrowed, steps.NewRunner(c, steps.Options{Asker: person, Exclusive: true}))
		}
		loan.Release()
		err = cmp.Or(err, c.Connect(ctx))
	})
	return err
}

// Suits reports whether the owner's connection, which may be nil, can make a call in this setup.
func (s Setup) Suits(conn *session.Connection) bool {
	return conn != nil && conn.Revision == s.Revision && s.Without == ""
}
