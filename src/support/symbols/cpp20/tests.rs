use super::respell;
use crate::support::symbols::demangle;

/// As clang 22 and GCC 12 mangle them.
const SYMBOLS: &[(&str, &str)] = &[
    ("_Z5twiceITk4WideiET_S0_", "int twice<int>(int)"),
    ("_Z3sumITpTkSt8integralJilEEDaDpT_", "auto sum<int, long>(int, long)"),
    ("_Z6scaledITkSt14convertible_toIlEiTnDaLi3EElT_", "long scaled<int, 3>(int)"),
    ("_Z5thirdIiET_S0_QrqXdvfp_Li3EXplfp_Li1ENRSt7same_asIS0_EQ4WideIS0_EE", "int third<int>(int)"),
    // The parameter refers back into the constraint.
    ("_ZN3BoxIiE3mapITkSt9invocableIT_EZ3alliE3$_1EEDaS3_", "auto Box<int>::map<all(int)::$_1>(all(int)::$_1)"),
    ("_ZW3geoW4core3dblITkS0_3NumS0_1VET_S3_", "V dbl<V>(V)"),
    ("_ZNKW3geoW4core1VplES1_", "V::operator+(V) const"),
    ("_Z4wideIlEu15__make_unsignedIT_ES0_", "__make_unsigned<long> wide<long>(long)"),
    ("_Z3oddUa9enable_ifILb1EEd", "odd(double)"),
    ("_ZNSt6threadD5Ev", "std::thread::~thread()"),
];

#[test]
fn constraints_and_modules_are_left_out_of_names() {
    for (symbol, name) in SYMBOLS {
        assert_eq!(demangle(symbol), *name);
    }
    assert_eq!(demangle("_ZGIW3geoW4core"), "initializer for module geo.core");
}

#[test]
fn damaged_deep_and_doubling_symbols_are_given_up() {
    for (symbol, _) in SYMBOLS {
        for at in 0..symbol.len() {
            let without = [&symbol[..at], &symbol[at + 1..]].concat();
            assert!(!demangle(&without).is_empty());
        }
    }
    assert_eq!(respell("_Z5twiceITk4WideiET_S9_"), None);
    for step in ["P", "1aI", "1aIJ", "Dtng", "Z1fvEN1aI"] {
        assert_eq!(respell(&format!("_Z1f{}", step.repeat(5000))), None);
    }
    let doublings: String = "123456789ABCDEFGHIJKLMNOPQRSTUV".chars().map(|at| format!("S0_IS{at}_S{at}_E")).collect();
    assert_eq!(respell(&format!("_Z1fITk1CiEv1PIiiE{doublings}")), None);
}
