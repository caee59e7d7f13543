// Package kubernetes prints the manifests of a sharded run, and lets its pods meet on their volume.
package kubernetes

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"text/template"
	"time"

	"mqbench/results"
)

// Where the pods find things.
const (
	InputDir   = "/input"
	ResultsDir = "/results"
	SecretDir  = "/secret"
	SuiteName  = "suite.yaml"
)

// Job is a sharded run. Errors name each field by its flag.
type Job struct {
	Name, Namespace, Image string
	Shards                 int
	Secret, ServiceAccount string
	// Claim names a volume claim that exists. Without it, the manifests make one of StorageClass.
	Claim, StorageClass string
	CPU, Memory         string
	// Wait is how long a pod waits for the others, and Lead how long they then have to connect.
	Wait, Lead time.Duration
	// Length bounds the run itself.
	Length time.Duration
	Suite  string
	// Samples maps file names to contents.
	Samples map[string][]byte
}

var (
	// A name leaves room for the suffixes of a pod's host name.
	jobName   = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$`)
	label     = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)
	subdomain = regexp.MustCompile(`^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$`)
	image     = regexp.MustCompile(`^[A-Za-z0-9\[][-\w./:\[\]]*(@\w+:[0-9a-f]+)?$`)
	cores     = regexp.MustCompile(`^([1-9]\d*m?|[1-9]\d*\.\d{1,3}|0\.\d{0,2}[1-9])$`)
	memory    = regexp.MustCompile(`^[1-9]\d*(\.\d+)?[MGT]i?$`)
)

// Check refuses settings that Kubernetes would.
func (j Job) Check() error {
	switch {
	case j.Shards < 1 || j.Shards > results.MaxShards:
		return fmt.Errorf("--shards: want a number from 1 to %d", results.MaxShards)
	case j.Wait < time.Second || j.Lead < time.Second:
		return errors.New("--wait and --lead: want at least 1s")
	case j.Claim != "" && j.StorageClass != "":
		return errors.New("--storage-class is for a new claim, so it does not mix with --claim")
	}
	const name = "a name of a-z, 0-9 and -"
	for _, setting := range []struct {
		flag, value string
		required    bool
		form        *regexp.Regexp
		want        string
	}{
		{"image", j.Image, true, image, "the name of an image built from mqbench's Dockerfile"},
		{"name", j.Name, true, jobName, name + " that starts with a letter and has at most 40 characters"},
		{"namespace", j.Namespace, false, label, name},
		{"secret", j.Secret, false, subdomain, name},
		{"service-account", j.ServiceAccount, false, subdomain, name},
		{"claim", j.Claim, false, subdomain, name},
		{"storage-class", j.StorageClass, false, subdomain, name},
		{"cpu", j.CPU, true, cores, "cores, such as 2 or 500m"},
		{"memory", j.Memory, true, memory, "a quantity such as 512Mi or 2Gi"},
	} {
		if (setting.required || setting.value != "") && !setting.form.MatchString(setting.value) {
			return fmt.Errorf("--%s: want %s", setting.flag, setting.want)
		}
	}
	return nil
}

//go:embed manifests.yaml.tmpl
var manifestsText string

// Check leaves only ASCII, which Go and YAML quote alike.
var manifests = template.Must(template.New("").Funcs(template.FuncMap{"quote": strconv.Quote}).Parse(manifestsText))

// Write prints all of the manifests, or nothing.
func (j Job) Write(w io.Writer) error {
	if err := j.Check(); err != nil {
		return err
	}
	inputs, err := j.inputs()
	if err != nil {
		return err
	}
	var text strings.Builder
	err = manifests.Execute(&text, map[string]any{
		"Job": j, "Inputs": inputs, "InputDir": InputDir, "ResultsDir": ResultsDir, "SecretDir": SecretDir,
		"DeadlineSeconds": int64((2*j.Wait + j.Lead + j.Length + silenceLimit + mergeLimit).Seconds()),
	})
	if err == nil {
		_, err = io.WriteString(w, text.String())
	}
	return err
}
