package branches

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mcploupe/session"
	"mcploupe/session/client"
)

func (r *run) onTask(task *session.Task) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.noteTask(task)
}

// noteTask makes the choice at a task, which its first question may tell of before the call does. r.mu must be held.
func (r *run) noteTask(task *session.Task) {
	if r.task != nil {
		return
	}
	r.task, r.lastAction = task, time.Now()
	if step := r.choose(taskQuestion()); step.Action == CancelTask {
		r.cancelTask()
	}
}

// cancelTask asks the server to, and leaves the call to end with the task. r.mu must be held.
func (r *run) cancelTask() {
	r.cancelling = true
	r.busy.Go(func() {
		// The call ends as soon as the task does, which must not cut this request off.
		err := r.search.client.CancelTask(context.WithoutCancel(r.ctx), r.task)
		if _, silent := errors.AsType[*client.NoAnswer](err); silent {
			r.stop(err)
		}
		select {
		case <-time.After(taskGrace):
			r.stop(errTaskGoesOn)
		case <-r.ended:
		}
	})
}

// watch ends a call whose task has stood still for the timeout, or whose server waits for a page.
func (r *run) watch() {
	timeout := r.search.limits.Timeout
	tick := time.NewTicker(min(timeout, pageLimit) / 10)
	defer tick.Stop()
	var progress *session.Progress
	for {
		select {
		case <-r.ended:
			return
		case <-tick.C:
		}
		r.mu.Lock()
		task, page := r.task, r.page
		if task != nil {
			r.search.live.Read(func(*session.State) {
				if moved := task.Latest().At.Time(); moved.After(r.lastAction) {
					r.lastAction = moved
				}
				if task.Call != nil && task.Call.Progress() != progress {
					progress, r.lastAction = task.Call.Progress(), time.Now()
				}
			})
		}
		idle := time.Since(r.lastAction)
		r.mu.Unlock()
		if page && idle > min(timeout/2, pageLimit) {
			r.stop(errAwaitsPage)
		} else if task != nil && idle > timeout {
			r.stop(&client.NoAnswer{Cause: fmt.Sprintf("the task stood still for %s", timeout), Err: context.DeadlineExceeded})
		}
	}
}
