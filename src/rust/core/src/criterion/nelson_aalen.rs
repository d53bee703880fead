//! The Nelson-Aalen cumulative hazard of one node's rows.

use crate::node::{Members, NodeRows};
use crate::task::Lifetimes;

/// An event time of the node, with the weight of the exits and of the events before it.
#[derive(Clone, Copy, Default)]
struct EventTime {
    time: u32,
    exits_before: f64,
    events_before: f64,
}

#[derive(Default)]
pub struct NelsonAalen {
    /// The node's event times, and one more entry that has the totals.
    times: Vec<EventTime>,
    /// For each row: how many of those times are up to its entry, and up to its exit.
    entries: Vec<u32>,
    exits: Vec<u32>,
    /// The weight that enters after so many of the times.
    entering: Vec<f64>,
    /// The cumulative hazard after so many of the times.
    cumulative: Vec<f64>,
}

/// The weighted draws of the node's row at `index`.
#[inline(always)]
pub fn get_weight(lifetimes: &Lifetimes, rows: &NodeRows<impl Members>, index: usize) -> f64 {
    f64::from(rows.counts[index]) * lifetimes.weights.get(rows.ids[index] as usize)
}

impl NelsonAalen {
    /// Returns the total weight of the events.
    #[inline(always)]
    pub fn estimate(&mut self, lifetimes: &Lifetimes, rows: &NodeRows<impl Members>) -> f64 {
        let reach = rows.members.reach();
        if self.exits.len() < reach {
            self.times.resize(reach + 1, EventTime::default());
            self.entries.resize(reach, 0);
            self.exits.resize(reach, 0);
        }
        let (times, exits) = (&mut self.times[..], &mut self.exits[..reach]);
        let (mut count, mut exits_before, mut events_before, mut last_key) = (0, 0.0, 0.0, -1);
        for index in rows.members.places() {
            let (key, weight) = (rows.targets[index], get_weight(lifetimes, rows, index));
            let (time, is_event) = Lifetimes::read_key(key as u32);
            // Every row is written as a time, and only new events are kept. That avoids a branch.
            times[count] = EventTime { time, exits_before, events_before };
            count += usize::from(is_event & (key != last_key));
            (exits[index], last_key) = (count as u32, key);
            exits_before += weight;
            events_before += weight * f64::from(is_event);
        }
        times[count].events_before = events_before;

        let (times, total_weight, mut absent) = (&times[..=count], exits_before, 0.0);
        self.entering.clear();
        self.entering.resize(count + 1, 0.0);
        for index in rows.members.places().take_while(|_| !lifetimes.entries.is_empty()) {
            let entry = lifetimes.entry(rows.ids[index] as usize);
            let position = times[..count].partition_point(|event| event.time <= entry);
            let weight = get_weight(lifetimes, rows, index);
            self.entries[index] = position as u32;
            self.entering[position] += weight;
            absent += weight;
        }
        let mut hazard = 0.0;
        self.cumulative.clear();
        self.cumulative.push(hazard);
        self.cumulative.extend(times.array_windows().zip(&self.entering).map(
            |([current, next], entering)| {
                absent -= entering;
                let at_risk = total_weight - current.exits_before - absent;
                hazard += (next.events_before - current.events_before) / at_risk;
                hazard
            },
        ));
        events_before
    }

    /// The events expected of one draw of the row at `index`, over its time at risk.
    #[inline(always)]
    pub fn get_expected(&self, index: usize) -> f64 {
        self.cumulative[self.exits[index] as usize] - self.cumulative[self.entries[index] as usize]
    }
}
