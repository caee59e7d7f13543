{{/*
A row's id is its transaction's id followed by 16 bits for its place in the batch. Unlike a
sequence, that gives a horizon below which no row can still appear, so a claim can start past the
dead rows at the head of the index.

leased_until is in no index and pages are left half empty, so a claim updates rows within their
page and logs only the bytes that change.
*/}}
{{define "create"}}
create {{if .Unlogged}}unlogged{{end}} table {{.Table}} (
  id bigint not null,
  leased_until timestamptz not null default '-infinity',
  {{if .Expiry}}expires_at timestamptz not null default now() + interval '{{.Expiry.Microseconds}} microseconds',{{end}}
  {{if .Shared}}subscription integer not null,{{end}}
  {{if .Priorities}}priority integer not null,{{end}}
  {{if .MaxDeliveries}}refusals integer not null default 0,{{end}}
  headers json,
  body bytea not null,
  primary key ({{if .Shared}}subscription, {{end}}id)
) with (
  fillfactor = 50,
  autovacuum_vacuum_threshold = 10000, autovacuum_vacuum_scale_factor = 0.05,
  autovacuum_vacuum_cost_delay = 0, vacuum_index_cleanup = on,
  {{/* Truncation locks the table, and the plans do not depend on statistics. */}}
  vacuum_truncate = false, autovacuum_analyze_threshold = 2000000000
);
alter table {{.Table}} alter body set storage external;
{{if .Priorities}}
{{/* Partial, so that only the claim can use it. */}}
create index on {{.Table}} ({{if .Shared}}subscription, {{end}}priority desc, id) where priority >= 0;
{{end}}
{{if .Retain}}
create {{if .Unlogged}}unlogged{{end}} table {{.Table "_kept"}} (like {{.Table}} including storage);
{{end}}
{{if .Deduplicate}}
create {{if .Unlogged}}unlogged{{end}} table {{.Table "_seen"}} (key text collate "C" primary key);
{{end}}
{{end}}

{{define "mine"}}{{if .Shared}}subscription = {{.Subscription}} and {{end}}{{end}}

{{/* Takes arrays of bodies, headers, priorities, routes and IDs.
Returns the places of the messages that no binding matches. */}}
{{define "insert"}}
with batch as (
  select generate_series(0, cardinality($1) - 1) as place, unnest($1) as body, unnest($2) as headers
    {{if .Priorities}}, unnest($3) as priority{{end}}
    {{if .Routed}}, unnest($4) as route{{end}}
    {{if .Deduplicate}}, unnest($5) as key{{end}}
)
{{if .Shared}}, {{.Bindings}}{{end}}
{{if .Deduplicate}}
, fresh as (insert into {{.Table "_seen"}} select key from batch order by key on conflict do nothing returning key)
{{end}}
{{if .Routed}}, inserted as ({{end}}
insert into {{.Table}} (id, body, headers{{if .Priorities}}, priority{{end}}{{if .Shared}}, subscription{{end}})
select (select pg_current_xact_id()::text::bigint << 16) + place, body, headers
  {{if .Priorities}}, priority{{end}}{{if .Shared}}, subscription{{end}}
from batch{{if .Shared}}, bindings{{end}}
where true
  {{if .Routed}}and {{.Matches "route"}}{{end}}
  {{if .Deduplicate}}and place in (select min(place) from batch where key in (select key from fresh) group by key){{end}}
{{if .Routed}}
) select place from batch where not exists (select from bindings where {{.Matches "route"}}) order by place
{{end}}
{{end}}

{{define "notify"}}notify {{.Table}}{{end}}

{{define "listen"}}listen {{.Table}}{{end}}

{{define "horizon"}}select pg_snapshot_xmin(pg_current_snapshot())::text::bigint << 16{{end}}

{{/* Takes the most rows and the lowest id. */}}
{{define "claim"}}
update {{.Table}} set leased_until = now() + interval '{{.Lease.Microseconds}} microseconds'
where ctid = any (array (
  select ctid from {{.Table}}
  where {{template "mine" .}}id >= $2 and leased_until <= now()
    {{if .Priorities}}and priority >= 0{{end}}
    {{if .Expires}}and expires_at > now(){{end}}
  order by {{if .Priorities}}priority desc, {{end}}id
  limit $1 for update skip locked
))
returning id, body, headers{{if .Priorities}}, priority{{end}}
{{end}}

{{define "ack"}}
{{if .Retain}}with done as ({{end}}
delete from {{.Table}} where
{{if .Shared}}
  {{/* Before version 17, a list for an index's second column may be planned as a filter. */}}
  ctid = any (array (select (select ctid from {{.Table}} where {{template "mine" .}}id = acked) from unnest($1) as acked))
{{else}}
  id = any ($1)
{{end}}
{{if .Retain}}returning *) insert into {{.Table "_kept"}} select * from done{{end}}
{{end}}

{{define "nack"}}
{{if .MaxDeliveries}}
with refused as (
  update {{.Table}} set leased_until = '-infinity', refusals = refusals + 1,
    subscription = case when refusals + 1 < {{.MaxDeliveries}} then subscription else -1 end
  where {{template "mine" .}}id = $1 returning subscription
) select pg_notify('{{.Name}}', '') from refused where subscription = -1
{{else}}
update {{.Table}} set leased_until = '-infinity' where {{template "mine" .}}id = $1
{{end}}
{{end}}

{{define "sweep"}}
{{if .Expires}}
delete from {{.Table}} where ctid = any (array (
  select ctid from {{.Table}}
  where {{template "mine" .}}expires_at <= now() and leased_until <= now() for update skip locked
))
{{end}}
{{end}}

{{define "rewind"}}
update {{.Table}} set leased_until = '-infinity' where leased_until > now();
update {{.Table "_kept"}} set leased_until = '-infinity';
with kept as (delete from {{.Table "_kept"}} returning *) insert into {{.Table}} select * from kept
{{end}}
