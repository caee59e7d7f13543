package runner

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mqbench/backends"
	"mqbench/results"
	"mqbench/workloads"
)

// The launchers.
const (
	Auto      = "auto"
	Container = "container"
	Local     = "local"
	External  = "external"
)

// LaunchOptions are the options of every backend whose broker mqbench starts.
var LaunchOptions = []backends.Option{
	{Name: "memory", Default: "2GiB", Help: "Memory for each node: heaps are sized to it, and a container is limited to it.", Check: checkMemory},
	{Name: "cpus", Help: "The CPU limit of each container, such as 1.5. By default there is none.", Check: checkCPUs},
	{Name: "image", Help: "Another container image with the official one's layout, without its tag."},
	{Name: "version", Help: "Another tag of the container image."},
}

func checkMemory(value string) error {
	size, err := workloads.ParseSize(value)
	if err == nil && size < 512<<20 {
		err = errors.New("want at least 512MiB")
	}
	return err
}

func checkCPUs(value string) error {
	if cpus, err := strconv.ParseFloat(value, 64); err != nil || !(cpus >= 0.1 && cpus <= 1024) {
		return errors.New("want a number from 0.1 to 1024")
	}
	return nil
}

// Target is a backend with a launcher, a durability level, a node count and options, checked.
type Target struct {
	Label    string
	Backend  backends.Backend
	Launcher string
	backends.Target
	Capabilities backends.Capabilities
	// Obstacle is why no trial can run: an Unsupported error skips them, and any other fails them.
	Obstacle error

	// asked is the target as the user gave it.
	asked  workloads.Target
	launch backends.Options
	// existing names the user's own queue, if trials are to use one.
	existing string
}

// options lists all that the backend takes when its broker is external, or started by mqbench.
func options(backend backends.Backend, external bool) []backends.Option {
	if external || backend.Program == nil {
		return backend.Options
	}
	return slices.Concat(backend.Options, LaunchOptions)
}

func hasOption(backend backends.Backend, external bool, name string) bool {
	return slices.ContainsFunc(options(backend, external), func(o backends.Option) bool { return o.Name == name })
}

// NewTarget checks a target and chooses its launcher. Its error is bad input.
func (h *Host) NewTarget(backend backends.Backend, asked workloads.Target) (*Target, error) {
	if err := checkURL(backend, asked.URL); err != nil {
		return nil, err
	}
	t := &Target{Label: cmp.Or(asked.Label, backend.Name), Backend: backend, asked: asked, launch: backends.Options{}}
	withLaunch := backend
	withLaunch.Options = options(backend, asked.URL != "")
	t.Target, t.Capabilities, t.Obstacle = withLaunch.Resolve(backends.Target{
		Durability: backends.Durability(asked.Durability), Nodes: asked.Nodes, Options: asked.Options, URL: asked.URL,
	})
	if t.Obstacle != nil && !errors.Is(t.Obstacle, errors.ErrUnsupported) {
		return nil, t.Obstacle
	}
	for _, option := range withLaunch.Options[len(backend.Options):] {
		t.launch[option.Name] = t.Options[option.Name]
		delete(t.Options, option.Name)
	}
	h.chooseLauncher(t)
	for _, name := range []string{"cpus", "image", "version"} {
		if t.launch[name] != "" && t.Launcher == Local && t.Obstacle == nil {
			return nil, fmt.Errorf("%s: the option %s needs --launcher container", backend.Name, name)
		}
	}
	return t, nil
}

func checkURL(backend backends.Backend, address string) error {
	scheme, _, found := strings.Cut(address, "://")
	switch {
	case address == "":
		return nil
	case len(backend.Schemes) == 0:
		return fmt.Errorf("%s has no server, so it takes no URL", backend.Name)
	case !found || !slices.Contains(backend.Schemes, strings.ToLower(scheme)):
		return fmt.Errorf("%s: the URL must start with %s://", backend.Name, strings.Join(backend.Schemes, ":// or "))
	default:
		return nil
	}
}

func (h *Host) chooseLauncher(t *Target) {
	if t.Launcher = Local; t.URL != "" {
		t.Launcher = External
		return
	}
	if t.Backend.Program == nil {
		return
	}
	// An embedded broker needs no image, so it takes one only on request, or to be on equal terms.
	if t.asked.Launcher == Container {
		t.Launcher = Container
	} else if t.asked.Launcher != Local && (h.containerise || !t.program().Install.Embedded) {
		if h.fellBack = h.EngineError(); h.fellBack == nil {
			t.Launcher = Container
		}
	}
	if t.Obstacle == nil {
		t.Obstacle = h.obstacle(t)
	}
}

func (t *Target) program() backends.Program {
	program := t.Backend.Program(t.Target)
	program.Image.Name = cmp.Or(t.launch["image"], program.Image.Name)
	program.Image.Tag = cmp.Or(t.launch["version"], program.Image.Tag)
	return program
}

func (t *Target) launchSpec() backends.Launch {
	memory, _ := workloads.ParseSize(t.launch["memory"]) // Resolve has checked both.
	cpus, _ := strconv.ParseFloat(t.launch["cpus"], 64)
	return backends.Launch{Program: t.program(), Nodes: t.Nodes, MemoryBytes: int64(memory), CPUs: cpus}
}

// Promise is the target's level and node count, as reports show them.
func (t *Target) Promise() results.Promise {
	return results.Promise{Durability: string(t.Durability), Nodes: t.Nodes}
}

// traits are what can tell two targets of one backend apart.
func (t *Target) traits(optionNames []string) []string {
	traits := []string{string(t.Durability), "", t.Launcher, ""}
	if t.Nodes > 1 {
		traits[1] = fmt.Sprintf("%d nodes", t.Nodes)
	}
	traits[3] = workloads.Hosts(t.URL)
	for _, name := range optionNames {
		trait := ""
		if value := cmp.Or(t.Options[name], t.launch[name]); value != "" {
			trait = name + "=" + value
		}
		traits = append(traits, trait)
	}
	return traits
}

// nameTargets adds to each unlabelled target's name what sets it apart from the others of its backend.
func nameTargets(targets []*Target) error {
	for _, t := range targets {
		var siblings []*Target
		optionNames := map[string]bool{}
		for _, other := range targets {
			if other.Backend.Name == t.Backend.Name && other.asked.Label == t.asked.Label {
				siblings = append(siblings, other)
				for name := range other.asked.Options {
					optionNames[name] = true
				}
			}
		}
		names := slices.Sorted(maps.Keys(optionNames))
		for i, trait := range t.traits(names) {
			if trait != "" && slices.ContainsFunc(siblings, func(other *Target) bool { return other.traits(names)[i] != trait }) {
				t.Label += " " + trait
			}
		}
	}
	seen := map[string]bool{}
	for _, t := range targets {
		if seen[t.Label] {
			return fmt.Errorf("two targets are called %q: give each a label of its own in a suite file", t.Label)
		}
		seen[t.Label] = true
	}
	return nil
}
