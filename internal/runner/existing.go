package runner

import (
	"errors"
	"fmt"

	"mqbench/workloads"
)

// useExisting has every trial use the user's own queue, or says why they cannot. Its error is bad input.
func (p *Plan) useExisting(name string) error {
	for _, t := range p.Targets {
		if t.Launcher != External {
			return fmt.Errorf("give %s a URL, as in -b NAME=URL", t.Label)
		}
		if support := t.Capabilities.Existing; !support.Offered && t.Obstacle == nil {
			return fmt.Errorf("not on %s: %s", t.Label, support.Detail)
		}
		t.existing = name
	}
	for _, w := range p.Suite.Workloads {
		if err := fitsExisting(w); err != nil {
			return fmt.Errorf("%s %w", w.Name, err)
		}
	}
	return nil
}

func fitsExisting(w workloads.Workload) error {
	switch needs := w.Queue("").Needs(); {
	case w.Queues > 1:
		return errors.New("needs more than one queue")
	case len(needs) > 0:
		return fmt.Errorf("needs a queue made for %s", needs[0])
	case len(w.Faults) > 0:
		return errors.New("has faults")
	case w.Client.AckBatch > 1:
		return errors.New("acknowledges in batches, which could take a foreign message along")
	}
	return nil
}
