package queue

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/mixseg/mixseg/schemas"
)

// The broker offers a job again whenever its lease runs out, and tells nobody.
// That also happens to a job that is running well, when it is the broker that
// was away. So workers ask each other before they start such a job.
const (
	// regroup is how long the other workers have to reconnect after this one has.
	regroup = 1500 * time.Millisecond
	// holderPatience is how long the holder of a job has to say so.
	holderPatience = 2 * time.Second
	// twinDelay is how often a job looks whether its twin has ended.
	twinDelay = time.Second

	senderHeader = "Mixseg-Sender"
)

// Claim reads the job and makes sure that it is this worker's to run. If it is
// not, the error is ErrTakenOver, and only Release remains to be done.
func (d *Delivery) Claim(ctx context.Context) error {
	q := d.in.q
	if d.delivered > 1 {
		if done, err := q.last(ctx, stateStream, doneSubject(d.Batch, d.Index)); err != nil {
			return err
		} else if done != nil {
			return errors.Join(ErrTakenOver, d.acknowledge())
		}
		if err := d.readTries(ctx); err != nil {
			return err
		}
	}
	if d.delivered > 1 || d.msg.Headers().Get(twinHeader) != "" {
		if err := d.deferToHolder(ctx); err != nil {
			return err
		}
	}
	var err error
	if d.guard, err = q.conn.Subscribe(heldSubject(placeOf(d.Batch), d.digest), d.answer); err != nil {
		return err
	}
	body, err := q.unpack(ctx, d.Batch, d.msg.Headers(), d.msg.Data())
	if err == nil {
		d.Job, err = schemas.ParseJob(body)
	}
	d.Invalid = err
	return context.Cause(ctx)
}

func (d *Delivery) name() string { return d.Batch + "." + strconv.Itoa(d.Index) }

// deferToHolder returns ErrTakenOver if a live worker holds this job or its twin.
func (d *Delivery) deferToHolder(ctx context.Context) error {
	q := d.in.q
	if d.delivered > 1 {
		if err := Sleep(ctx, time.Until(time.Unix(0, q.connectedAt.Load()).Add(regroup))); err != nil {
			return err
		}
	}
	question := nats.NewMsg(heldSubject(placeOf(d.Batch), d.digest))
	question.Header.Set(senderHeader, d.name())
	wait, cancel := context.WithTimeout(ctx, holderPatience)
	defer cancel()
	reply, err := q.conn.RequestMsgWithContext(wait, question)
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		return nil
	case err != nil && ctx.Err() == nil:
		return q.conn.PublishMsg(question) // without a reply subject: a paused holder learns of it on waking
	case err != nil:
		return err
	case string(reply.Data) != d.name():
		return errors.Join(ErrTakenOver, d.Return(twinDelay))
	}
	// The holder's heartbeats and acknowledgement count for this delivery too.
	d.Tries.Deaths, d.Tries.Accounted = max(0, d.Tries.Deaths-1), d.delivered
	return errors.Join(ErrTakenOver, d.Save())
}

// answer hears from a worker that has been given this job, or an equal one.
func (d *Delivery) answer(msg *nats.Msg) {
	sender := msg.Header.Get(senderHeader)
	sibling := sender != d.name() && strings.HasPrefix(sender, d.Batch)
	switch {
	case sibling || d.ctx.Err() != nil: // a batch may hold equal jobs
	case msg.Reply == "":
		d.end(ErrTakenOver)
	default:
		_ = msg.Respond([]byte(d.name()))
	}
}
