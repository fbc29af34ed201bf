//! Compares the library's ID parsers and encoders with simple parsers that take one digit at a
//! time.

use coreflake::{ErrorKind, Format, ObjectId, Prefix, Snowflake};

use crate::fuzz::{Choices, Result, damaged, number};

pub(crate) fn id_text(choices: &mut Choices<'_>) -> Result<()> {
    let [a, b] =
        [number(choices)?, number(choices)?].map(|it| Snowflake::from_u64(it >> 1).unwrap());
    let digits = a.encode(*choices.choose(Format::ALL)?).to_string();
    let object_id = ObjectId::from_bytes(choices.arbitrary()?).to_string();
    let samples = [format!("USER_{digits}"), digits, object_id, "line_item".into()];
    let sound = choices.choose(&samples)?;
    let text = &*damaged(choices, sound, &["_", "O", "l", "U", "z", "F"])?;
    for &format in Format::ALL {
        let parsed = Snowflake::parse(text, format).map_err(|error| error.kind());
        assert_eq!(parsed, snowflake(text, format).ok_or(ErrorKind::InvalidId));
        assert_eq!(snowflake(&a.encode(format), format), Some(a));
        assert_eq!(Snowflake::parse(&a.encode(format), format), Ok(a));
        if format.width().is_some() {
            assert_eq!(a.encode(format).as_str().cmp(&b.encode(format)), a.cmp(&b));
        }

        let parts = text.rsplit_once('_').filter(|(word, _)| is_word(word));
        let expected = parts.and_then(|(word, digits)| Some((word, snowflake(digits, format)?)));
        let split = Prefix::split(text, format).ok();
        assert_eq!(split.as_ref().map(|(prefix, id)| (prefix.as_str(), *id)), expected);
        let as_user = Prefix::new("USER").unwrap().parse(text, format).ok();
        assert_eq!(as_user, expected.filter(|(word, _)| *word == "USER").map(|(_, id)| id));
    }

    let prefix = text.parse::<Prefix>();
    assert_eq!(prefix.is_ok(), is_word(text.strip_suffix('_').unwrap_or(text)));
    if let Ok(prefix) = prefix {
        let written = prefix.display(a, Format::Base62).to_string();
        assert_eq!(Prefix::split(&written, Format::Base62), Ok((prefix, a)));
    }

    let is_object_id = text.len() == 24 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let object_id = text.parse::<ObjectId>().ok();
    assert_eq!(object_id.is_some(), is_object_id);
    if let Some(id) = object_id {
        assert_eq!(id.to_bytes(), u128::from_str_radix(text, 16).unwrap().to_be_bytes()[4..]);
        assert_eq!(id.to_string(), text.to_lowercase());
    }
    Ok(())
}

/// No text but the one that was given out reveals an ID, and no error shows a key.
#[cfg(feature = "public-id")]
pub(crate) fn public_ids(choices: &mut Choices<'_>) -> Result<()> {
    use coreflake::public_id::{Keys, Public};

    let secret = "5ec2e7a1b2c3d4e5f60718293a4b5c6d";
    let sound = format!("{}:{secret}", choices.int_in_range(0..=31)?);
    let keys: Keys = sound.parse().unwrap();
    let id = Snowflake::from_u64(number(choices)? >> 1).unwrap();
    let hidden = keys.hide(id).to_string();
    let text = damaged(choices, &hidden, &["_", "o", "l", "Z"])?;
    let revealed = text.parse::<Public<Snowflake>>().and_then(|public| keys.reveal(public));
    assert_eq!(revealed.ok(), (text == hidden).then_some(id), "{text:?}");

    let text = damaged(choices, &sound, &[":", ",", " ", &sound])?;
    match text.parse::<Keys>() {
        Ok(keys) => assert_eq!(keys.reveal(keys.hide(id)), Ok(id)),
        Err(error) => assert!(text != sound && !error.to_string().contains(&secret[8..16])),
    }
    Ok(())
}

fn snowflake(text: &str, format: Format) -> Option<Snowflake> {
    const DIGITS: &str = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    let upper = text.to_ascii_uppercase();
    let (alphabet, digits, fits) = match format {
        Format::Decimal => {
            let is_padded = text.len() > 1 && text.starts_with('0');
            (&DIGITS[..10], upper, !text.is_empty() && !is_padded)
        }
        Format::Hex => (&DIGITS[..16], upper, text.len() == 16),
        Format::Base32 => {
            let digits = upper.replace('O', "0").replace(['I', 'L'], "1");
            ("0123456789ABCDEFGHJKMNPQRSTVWXYZ", digits, text.len() == 13)
        }
        Format::Base62 => (DIGITS, text.into(), text.len() == 11),
        _ => unreachable!("{format} needs a model"),
    };
    let value = digits.chars().try_fold(0_i64, |value, digit| {
        value.checked_mul(alphabet.len() as i64)?.checked_add(alphabet.find(digit)? as i64)
    });
    Snowflake::from_i64(value.filter(|_| fits)?)
}

fn is_word(word: &str) -> bool {
    word.len() <= 32
        && word.starts_with(|first: char| first.is_ascii_alphabetic())
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !word.ends_with('_')
}
