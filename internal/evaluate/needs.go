// Package evaluate says which backends meet a set of needs, with as few trials as that takes.
package evaluate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"mqbench/workloads"
)

// What messages may have to survive.
const (
	consumerCrash = "consumer-crash"
	kill          = "kill"
	nodeLoss      = "node-loss"
	powerCut      = "power-cut"
	nothing       = "nothing"
)

// Survivals lists the values of Needs.Survives, in the order in which they are tested.
var Survivals = []string{consumerCrash, kill, nodeLoss, powerCut, nothing}

const clusterNodes = 3

// Needs is what a user asks of a queue. A zero field asks nothing. The tags are the file's format.
type Needs struct {
	Name        string              `yaml:"name"`
	Description string              `yaml:"description"`
	Rate        workloads.Rate      `yaml:"rate"`
	Size        workloads.Size      `yaml:"size" min:"40B" max:"256MiB"`
	P99         time.Duration       `yaml:"p99" min:"1us" max:"1h"`
	Survives    []string            `yaml:"survives" max:"100"`
	Features    []string            `yaml:"features" max:"100"`
	Nodes       int                 `yaml:"nodes" min:"1"`
	Outage      time.Duration       `yaml:"outage" min:"1us" max:"1h"`
	Workload    *workloads.Workload `yaml:"workload"`

	// load is complete, and has the rate and the size that are needed.
	load workloads.Workload
}

// source is where needs come from. Flags are by key, and override the file.
type source struct {
	path  string
	flags map[string]string
}

func (s source) refuse(key, format string, args ...any) error {
	where := "--" + key
	if _, flagged := s.flags[key]; !flagged {
		where = workloads.Locate(s.path, key) + ": " + key
	}
	return fmt.Errorf("%s: %s", where, fmt.Sprintf(format, args...))
}

// Open reads and checks the needs of a file, if the path is not empty, and of flags over it. The
// flags are by key, with commas in a list. features holds the names that may be needed.
func Open(path string, flags map[string]string, features []string) (Needs, error) {
	var n Needs
	if path != "" {
		if err := workloads.DecodeFile(path, &n); errors.Is(err, fs.ErrNotExist) {
			return n, fmt.Errorf("%s: no such file", path)
		} else if err != nil {
			return n, err
		}
	}
	base := filepath.Base(cmp.Or(path, "needs"))
	n.Name = cmp.Or(n.Name, strings.TrimSuffix(base, filepath.Ext(base)))
	from := source{path, flags}
	for _, key := range []string{"rate", "size", "p99", "survives", "features", "nodes", "outage", "workload"} {
		if text, given := flags[key]; given {
			if err := n.set(key, text); err != nil {
				return n, from.refuse(key, "%v", err)
			}
		}
	}
	var err error
	if n.Features, err = spell(n.Features, features); err != nil {
		return n, from.refuse("features", "%v", err)
	}
	if err := n.settleFaults(from); err != nil {
		return n, err
	}
	err = n.settleLoad(from)
	return n, err
}

func (n *Needs) set(key, text string) (err error) {
	switch key {
	case "rate":
		n.Rate, err = workloads.ParseRate(text)
	case "size":
		if n.Size, err = workloads.ParseSize(text); err == nil && n.Size < workloads.MinSize {
			err = fmt.Errorf("must be at least %s", workloads.Size(workloads.MinSize))
		}
	case "p99":
		n.P99, err = parseTime(text)
	case "outage":
		n.Outage, err = parseTime(text)
	case "survives":
		n.Survives = []string{text}
	case "features":
		n.Features = []string{text}
	case "nodes":
		if n.Nodes, err = strconv.Atoi(text); err != nil || n.Nodes == 0 {
			err = errors.New("want 1 or 3")
		}
	case "workload":
		n.Workload, err = openWorkload(text, n.Size)
	}
	return err
}

func parseTime(text string) (time.Duration, error) {
	d, err := workloads.ParseDuration(text)
	if err == nil && (d < time.Microsecond || d > time.Hour) {
		err = fmt.Errorf("%q is not from 1us to 1h", text)
	}
	return d, err
}

// openWorkload reads a suite of one workload. The size comes first, since client settings follow from it.
func openWorkload(path string, size workloads.Size) (*workloads.Workload, error) {
	if path == "" {
		return nil, errors.New("want a suite file")
	}
	var overrides []workloads.Override
	if size > 0 {
		overrides = append(overrides, workloads.Override{Key: "size", Value: size.String()})
	}
	suite, err := workloads.Open(path, overrides...)
	if err != nil {
		return nil, err
	}
	if len(suite.Workloads) > 1 {
		return nil, fmt.Errorf("%s has %d workloads, and an evaluation takes one", path, len(suite.Workloads))
	}
	return &suite.Workloads[0], nil
}

// spell returns the words, which may hold commas, once each and as known spells and orders them.
func spell(words, known []string) ([]string, error) {
	var found []string
	for word := range strings.SplitSeq(strings.Join(words, ","), ",") {
		i := slices.IndexFunc(known, func(k string) bool { return workloads.SameWord(k, word) })
		if word = strings.TrimSpace(word); i >= 0 {
			found = append(found, known[i])
		} else if word != "" {
			return nil, fmt.Errorf("%.60q is unknown; the nearest is %s, of: %s", word, workloads.Nearest(word, known), strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(known), func(k string) bool { return !slices.Contains(found, k) }), nil
}

// settleFaults checks survives, nodes and outage against each other, and adds what they imply.
func (n *Needs) settleFaults(from source) (err error) {
	if len(n.Survives) == 1 && workloads.SameWord(n.Survives[0], "none") {
		n.Survives[0] = nothing
	}
	if n.Survives, err = spell(n.Survives, Survivals); err != nil {
		return from.refuse("survives", "%v", err)
	}
	switch {
	case n.Nodes != 0 && n.Nodes != 1 && n.Nodes != clusterNodes:
		return from.refuse("nodes", "want 1 or 3")
	case n.survives(nothing) && len(n.Survives) > 1:
		return from.refuse("survives", "nothing does not mix with %s", n.Survives[0])
	case n.survives(nothing) && n.Outage > 0:
		return from.refuse("outage", "needs a fault to be timed, and survives is nothing")
	case n.survives(nodeLoss) && n.Nodes == 1:
		return from.refuse("nodes", "one node cannot survive node-loss; it takes 3")
	case n.survives(nodeLoss):
		n.Nodes = clusterNodes
	}
	if n.Outage > 0 && len(n.Survives) == 0 {
		if n.Survives = []string{kill}; n.Nodes == clusterNodes {
			n.Survives = []string{nodeLoss}
		}
	}
	return nil
}

func (n Needs) survives(fault string) bool { return slices.Contains(n.Survives, fault) }
