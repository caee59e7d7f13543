package evaluate

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"

	"mqbench/results"
	"mqbench/workloads"
)

// String lists the needs on one line.
func (n Needs) String() string {
	var parts []string
	add := func(needed bool, text string) {
		if needed {
			parts = append(parts, text)
		}
	}
	add(n.needsRate(), results.FormatRate(n.peakRate()))
	add(true, "messages of "+results.FormatBytes(float64(n.load.MeanSize())))
	add(n.P99 > 0, "p99 within "+results.FormatMicros(float64(n.P99.Microseconds())))
	add(n.Nodes > 1, "3 nodes")
	add(len(n.Survives) > 0, "survives "+strings.Join(n.Survives, ", "))
	add(n.Outage > 0, "an outage of at most "+results.FormatSeconds(n.Outage.Seconds()))
	add(len(n.Features) > 0, strings.Join(n.Features, ", "))
	return strings.Join(parts, "; ")
}

// Suite describes the evaluation in its saved run. The source is a needs file, with flags applied.
func (n Needs) Suite() results.Suite {
	file := struct {
		Name               string
		Description        string   `yaml:",omitempty"`
		Rate               float64  `yaml:",omitempty"`
		P99, Outage        string   `yaml:",omitempty"`
		Survives, Features []string `yaml:",omitempty,flow"`
		Nodes              int
		Size               string     `yaml:",omitempty"`
		Workload           *yaml.Node `yaml:",omitempty"`
	}{
		Name: literal(n.Name), Description: literal(n.Description), Rate: n.Rate.PerSecond,
		Survives: n.Survives, Features: n.Features, Nodes: cmp.Or(n.Nodes, 1),
	}
	if n.P99 > 0 {
		file.P99 = n.P99.String()
	}
	if n.Outage > 0 {
		file.Outage = n.Outage.String()
	}
	if n.Workload != nil {
		file.Workload = written(n.load)
	} else {
		file.Size = n.load.Size.String()
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(file); err != nil {
		panic(err) // It writes plain values to memory.
	}
	description := strings.TrimSpace(strings.TrimSpace(n.Description) + " Needs: " + n.String() + ".")
	return results.Suite{Name: n.Name, Description: description, Source: text.String()}
}

// literal keeps a text from being read back as ${ENV}.
func literal(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// written is the workload as a suite writes it. A header may hold a credential, so only its length is kept.
func written(w workloads.Workload) *yaml.Node {
	headers := map[string]string{}
	for name, value := range w.Headers {
		headers[name] = strings.Repeat("x", len(value))
	}
	if len(headers) > 0 {
		w.Headers = headers
	}
	var suite struct{ Workloads []yaml.Node }
	if err := yaml.Unmarshal([]byte(workloads.Suite{Workloads: []workloads.Workload{w}}.YAML()), &suite); err != nil {
		panic(err) // The same library wrote it.
	}
	return &suite.Workloads[0]
}
