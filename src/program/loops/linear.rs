//! Each value as a sum of others, so that two ways of working out one address come out equal.

use super::values::{MemoryOperand, ValueSource, Values};

/// A value with more terms than this stands for itself.
const MOST_TERMS: usize = 8;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Linear {
    /// Values that are no sums themselves, in order, each with its factor.
    pub terms: Vec<(usize, i64)>,
    pub constant: i64,
}

/// By value.
pub struct Linears(Vec<Linear>);

impl Linears {
    pub fn of(values: &Values<'_>) -> Self {
        let mut linears = Self(Vec::with_capacity(values.all.len()));
        for (id, value) in values.all.iter().enumerate() {
            let first = value.inputs.first().map(|&input| &linears.0[input]);
            let is_same_on_all_ways =
                value.source == ValueSource::Join && value.inputs.iter().all(|&input| Some(&linears.0[input]) == first);
            let linear = match &value.terms {
                Some((terms, constant)) => Some(linears.sum(terms.iter().copied(), *constant)),
                None => first.filter(|_| is_same_on_all_ways || values.is_copy(id)).cloned(),
            };
            let linear = linear.filter(|linear| linear.terms.len() <= MOST_TERMS);
            linears.0.push(linear.unwrap_or_else(|| Linear { terms: vec![(id, 1)], constant: 0 }));
        }
        linears
    }

    pub fn are_equal(&self, first: usize, second: usize) -> bool {
        self.0[first] == self.0[second]
    }

    pub fn address(&self, access: &MemoryOperand) -> Linear {
        let index = access.index.map(|index| (index, access.memory.scale.into()));
        self.sum(access.base.map(|base| (base, 1)).into_iter().chain(index), access.memory.offset)
    }

    fn sum(&self, parts: impl Iterator<Item = (usize, i64)>, constant: i64) -> Linear {
        let mut sum = Linear { terms: Vec::new(), constant };
        for (part, factor) in parts {
            sum.constant = sum.constant.wrapping_add(self.0[part].constant.wrapping_mul(factor));
            for &(term, inner_factor) in &self.0[part].terms {
                let product = inner_factor.wrapping_mul(factor);
                match sum.terms.binary_search_by_key(&term, |(known, _)| *known) {
                    Ok(position) => sum.terms[position].1 = sum.terms[position].1.wrapping_add(product),
                    Err(position) => sum.terms.insert(position, (term, product)),
                }
            }
        }
        sum.terms.retain(|(_, factor)| *factor != 0);
        sum
    }
}
